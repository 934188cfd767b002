//! Taking a request apart into pictures and options, however they were sent: a raw body, multipart
//! parts, or JSON with base64.

use std::collections::BTreeMap;

use axum::body::Bytes;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use futures_util::{FutureExt, stream};
use serde_json::{Value, value::RawValue};

use super::{App, body};
use crate::Error;
use crate::service::{Picture, Result, ServiceError};

const MAX_PICTURES: usize = 200;
const MAX_FIELDS: usize = 50;
const MAX_FIELD_BYTES: usize = 1 << 20;
/// A parsed JSON value takes many times the bytes of its text.
const MAX_JSON_VALUES: usize = 500_000;
/// The options whose value is itself JSON.
const JSON_FIELDS: [&str; 2] = ["metadata", "params"];

#[derive(Default)]
pub struct Upload {
    /// Each picture with the name that it came under.
    pub pictures: Vec<(&'static str, Picture)>,
    /// The query string's options, then the body's.
    pub fields: Vec<(String, String)>,
}

pub fn query_fields(query: Option<&str>) -> Vec<(String, String)> {
    form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned().collect()
}

impl Upload {
    /// `picture_names` are the parts or keys that hold pictures. A raw body counts as the first.
    pub async fn read(
        service: &App,
        request: Request,
        picture_names: &'static [&'static str],
    ) -> Result<Self> {
        let content_type = request
            .headers()
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default();
        let boundary = multer::parse_boundary(content_type).ok();
        let is_form = content_type.starts_with("application/x-www-form-urlencoded");
        let copies = if boundary.is_some() {
            2
        } else if content_type.contains("json") {
            4
        } else {
            1
        };
        let mut parts =
            Parts { picture_names, files: Vec::new(), fields: query_fields(request.uri().query()) };
        let (body, reservation) = body::read(service, request, copies).await?;
        // Told by content: `curl --data` calls everything a form.
        let is_json = body
            .strip_prefix(b"\xEF\xBB\xBF")
            .unwrap_or(&body)
            .trim_ascii_start()
            .starts_with(b"{");
        parts = match (boundary, picture_names) {
            _ if body.is_empty() => parts,
            (Some(boundary), _) => {
                service.compute(move || parts.add_multipart(body, boundary)).await?
            }
            (None, [name, ..]) if !is_json => Parts { files: vec![(name, body)], ..parts },
            (None, []) if is_form && !is_json => {
                service.compute(move || parts.add_form(&body)).await?
            }
            (None, _) => service.compute(move || parts.add_json(&body)).await?,
        };
        let picture =
            |(name, file)| (name, Picture { file, reservation: Some(reservation.clone()) });
        Ok(Self { pictures: parts.files.into_iter().map(picture).collect(), fields: parts.fields })
    }
}

struct Parts {
    picture_names: &'static [&'static str],
    files: Vec<(&'static str, Bytes)>,
    fields: Vec<(String, String)>,
}

impl Parts {
    fn picture_name(&self, name: &str) -> Option<&'static str> {
        self.picture_names
            .iter()
            .copied()
            .find(|known| name.trim_end_matches("[]").eq_ignore_ascii_case(known))
    }

    fn add_file(&mut self, name: &'static str, file: Bytes) -> Result<()> {
        if self.files.len() == MAX_PICTURES {
            return Err(Error::TooLarge(format!(
                "a request takes at most {MAX_PICTURES} pictures; send several"
            ))
            .into());
        }
        self.files.push((name, file));
        Ok(())
    }

    fn add_field(&mut self, name: String, value: String) -> Result<()> {
        if self.fields.len() >= MAX_FIELDS || name.len() > 100 || value.len() > MAX_FIELD_BYTES {
            return Err(self.misplaced("the request has too many options, or one that is too long"));
        }
        self.fields.push((name, value));
        Ok(())
    }

    fn misplaced(&self, problem: &str) -> ServiceError {
        let hint = self
            .picture_names
            .first()
            .map_or(String::new(), |name| format!("; a picture goes under {name:?}"));
        ServiceError::invalid(format!("{problem}{hint}"))
    }

    fn add_multipart(mut self, body: Bytes, boundary: String) -> Result<Self> {
        let malformed = |cause: multer::Error| {
            ServiceError::invalid(format!("the multipart body is malformed: {cause}"))
        };
        let mut parts =
            multer::Multipart::new(stream::iter([Ok::<_, multer::Error>(body)]), boundary);
        let read = async move {
            while let Some(part) = parts.next_field().await.map_err(malformed)? {
                let name = part.name().unwrap_or_default().to_owned();
                match self.picture_name(&name) {
                    Some(name) => self.add_file(name, part.bytes().await.map_err(malformed)?)?,
                    None if part.file_name().is_some() && !self.picture_names.is_empty() => {
                        return Err(self.misplaced(&format!("a file came in the part {name:?}")));
                    }
                    None => self.add_field(name, part.text().await.map_err(malformed)?)?,
                }
            }
            Ok(self)
        };
        read.now_or_never().unwrap_or_else(|| Err(malformed(multer::Error::IncompleteStream)))
    }

    fn add_json(mut self, body: &[u8]) -> Result<Self> {
        for (name, raw) in parse_json::<BTreeMap<String, Box<RawValue>>>(body)? {
            if JSON_FIELDS.contains(&name.as_str()) {
                self.add_field(name, raw.get().to_owned())?;
                continue;
            }
            match (self.picture_name(&name), parse_json(raw.get().as_bytes())?) {
                (_, Value::Null) => {}
                (Some(name), Value::Array(pictures)) => {
                    pictures
                        .into_iter()
                        .try_for_each(|picture| self.add_file(name, from_base64(name, picture)?))?;
                }
                (Some(name), picture) => self.add_file(name, from_base64(name, picture)?)?,
                (None, Value::String(text)) => self.add_field(name, text)?,
                (None, Value::Array(_) | Value::Object(_)) if name != "eyes" => {
                    return Err(self.misplaced(&format!(
                        "{name:.100} takes one value, and not a list or an object"
                    )));
                }
                (None, _) => self.add_field(name, raw.get().to_owned())?,
            }
        }
        Ok(self)
    }

    fn add_form(mut self, body: &[u8]) -> Result<Self> {
        form_urlencoded::parse(body)
            .into_owned()
            .try_for_each(|(name, value)| self.add_field(name, value))?;
        Ok(self)
    }
}

pub fn parse_json<T: serde::de::DeserializeOwned>(body: &[u8]) -> Result<T> {
    if body.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count() > MAX_JSON_VALUES {
        return Err(Error::TooLarge(format!(
            "the JSON holds more than {MAX_JSON_VALUES} values; send it in parts"
        ))
        .into());
    }
    let parsed = serde_json::from_str(&encoding_rs::UTF_8.decode(body).0);
    // The parser's message can quote a whole picture back.
    parsed.map_err(|cause| {
        ServiceError::invalid(format!(
            "the body is not the JSON that is expected: {:.200}",
            cause.to_string()
        ))
    })
}

/// Takes either alphabet, with or without a `data:` prefix, padding or line breaks.
fn from_base64(name: &'static str, picture: Value) -> Result<Bytes> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let not_base64 = || ServiceError::NotBase64(name);
    let Value::String(text) = picture else { return Err(not_base64()) };
    let start = text
        .trim_start()
        .starts_with("data:")
        .then(|| text.find(','))
        .flatten()
        .map_or(0, |comma| comma + 1);
    if let Ok(file) = LENIENT.decode(&text[start..]) {
        return Ok(file.into());
    }
    let mut text = text.into_bytes();
    text.drain(..start);
    text.retain_mut(|byte| {
        *byte = match *byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        };
        !byte.is_ascii_whitespace()
    });
    LENIENT.decode(text).map(Bytes::from).map_err(|_| not_base64())
}
