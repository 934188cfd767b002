//! The container of every model file: a versioned header, then named, checksummed sections.
//!
//! Little-endian throughout: `LINEAMNT`, the format version (u32) and the number of sections (u32);
//! then for each section the name's length (u8), the name, the content's length (u64), the
//! content, and the CRC-32 of name and content (u32).

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytemuck::Pod;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"LINEAMNT";
const VERSION: u32 = 1;

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

/// Putting a name again replaces its section. Whatever fails to read is an [`Error::BadModel`].
#[derive(Debug, Default, Clone)]
pub struct Sections<'a>(BTreeMap<String, Cow<'a, [u8]>>);

impl<'a> Sections<'a> {
    /// Checks the header and every checksum. The sections borrow from `file`.
    pub fn parse(mut file: &'a [u8]) -> Result<Self> {
        let Some(rest) = file.strip_prefix(MAGIC) else {
            return Err(Error::BadModel("it is not a Lineament model".into()));
        };
        file = rest;
        let version = u32::from_le_bytes(take_array(&mut file)?);
        if version != VERSION {
            return Err(Error::BadModel(format!(
                "its format is version {version} and this release reads version {VERSION}; \
                 upgrade Lineament"
            )));
        }
        let mut sections = BTreeMap::new();
        for _ in 0..u32::from_le_bytes(take_array(&mut file)?) {
            let [name_len] = take_array(&mut file)?;
            let name = String::from_utf8_lossy(take(&mut file, name_len.into())?).into_owned();
            let content_len = u64::from_le_bytes(take_array(&mut file)?);
            let content = take(&mut file, content_len)?;
            if u32::from_le_bytes(take_array(&mut file)?) != checksum(&name, content) {
                return Err(Error::BadModel(format!("section {name:?} fails its checksum")));
            }
            sections.insert(name, Cow::Borrowed(content));
        }
        if !file.is_empty() {
            return Err(Error::BadModel("it has bytes after its last section".into()));
        }
        Ok(Self(sections))
    }

    /// The file's bytes. Equal sections give equal bytes, in whatever order they were put.
    ///
    /// # Panics
    /// If a name is longer than 255 bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut file = MAGIC.to_vec();
        file.extend(VERSION.to_le_bytes());
        file.extend((self.0.len() as u32).to_le_bytes());
        for (name, content) in &self.0 {
            file.push(u8::try_from(name.len()).expect("section names are short"));
            file.extend(name.as_bytes());
            file.extend((content.len() as u64).to_le_bytes());
            file.extend(content.iter());
            file.extend(checksum(name, content).to_le_bytes());
        }
        file
    }

    /// Each section's name and size in bytes.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().map(|(name, content)| (name.as_str(), content.len()))
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn put_json(&mut self, name: &str, value: &impl Serialize) {
        let json = serde_json::to_vec(value).expect("model parts are plain data");
        self.0.insert(name.to_owned(), json.into());
    }

    pub fn put_array<T: Pod>(&mut self, name: &str, values: &[T]) {
        self.0.insert(name.to_owned(), bytemuck::cast_slice(values).to_vec().into());
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_slice(self.content(name)?)
            .map_err(|cause| Error::BadModel(format!("section {name:?}: {cause}")))
    }

    /// A section that must hold exactly `len` values.
    pub fn array<T: Pod>(&self, name: &str, len: usize) -> Result<Vec<T>> {
        let content = self.content(name)?;
        if len.checked_mul(size_of::<T>()) != Some(content.len()) {
            return Err(Error::BadModel(format!("section {name:?} does not hold {len} values")));
        }
        Ok(bytemuck::pod_collect_to_vec(content))
    }

    /// As [`Self::array`], and every value must be finite.
    pub fn floats(&self, name: &str, len: usize) -> Result<Vec<f32>> {
        let values: Vec<f32> = self.array(name, len)?;
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::BadModel(format!(
                "section {name:?} holds a value that is not finite"
            )));
        }
        Ok(values)
    }

    fn content(&self, name: &str) -> Result<&[u8]> {
        let content = self.0.get(name).map(AsRef::as_ref);
        content.ok_or_else(|| Error::BadModel(format!("it has no section {name:?}")))
    }
}

fn checksum(name: &str, content: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    crc.update(name.as_bytes());
    crc.update(content);
    crc.finalize()
}

fn take<'a>(file: &mut &'a [u8], len: u64) -> Result<&'a [u8]> {
    let taken = usize::try_from(len).ok().and_then(|len| file.split_off(..len));
    taken.ok_or_else(|| Error::BadModel("it is cut short".into()))
}

fn take_array<const N: usize>(file: &mut &[u8]) -> Result<[u8; N]> {
    Ok(take(file, N as u64)?.try_into().expect("N bytes were taken"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Vec<u8> {
        let mut sections = Sections::default();
        sections.put_array("weights", &[1.5f32, -2.0]);
        sections.put_json("recipe", &["a", "b"]);
        sections.to_bytes()
    }

    #[test]
    fn sections_come_back_as_they_were_put() {
        let file = sample();
        let sections = Sections::parse(&file).unwrap();
        assert_eq!(sections.floats("weights", 2).unwrap(), [1.5, -2.0]);
        assert_eq!(sections.json::<Vec<String>>("recipe").unwrap(), ["a", "b"]);
        assert!(sections.floats("weights", 3).is_err());
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let file = sample();
        for position in 0..file.len() {
            assert!(Sections::parse(&file[..position]).is_err(), "cut at {position}");
            for bit in 0..8 {
                let mut damaged = file.clone();
                damaged[position] ^= 1 << bit;
                assert!(Sections::parse(&damaged).is_err(), "bit {bit} of byte {position}");
            }
        }
    }

    #[test]
    fn a_newer_format_asks_for_an_upgrade() {
        let mut file = sample();
        file[8] = 2;
        assert!(Sections::parse(&file).unwrap_err().to_string().contains("upgrade"));
    }
}
