//! The `lineament model` commands that train what finds faces.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use image::{GrayImage, codecs::jpeg::JpegEncoder};
use serde_json::json;

use super::Outcome;
use super::progress_bar::with_bar;
use crate::dataset::folder::pictures_under;
use crate::geometry::Landmarks;
use crate::train::finder::{self, MarkedFace, Settings, sample_faces};
use crate::vision::Finder;
use crate::{Error, Result, dataset};

#[derive(Subcommand)]
pub enum Command {
    /// Train a model of the 40 landmarks
    TrainLandmarks(Training),
    /// Train a face detector
    TrainDetector {
        #[command(flatten)]
        training: Training,
        /// Pictures that show no face, or folders of them
        #[arg(long, required = true, num_args = 1..)]
        backgrounds: Vec<PathBuf>,
        /// The landmark model that it will be used with [default: the built-in one]
        #[arg(long)]
        landmarks: Option<PathBuf>,
    },
    /// Make pictures of five people who do not exist, each an average of many faces
    SampleFaces {
        /// A CSV file with the columns path, x0, y0 ... x39, y39
        manifest: PathBuf,
        /// The folder to write them to
        #[arg(long, short)]
        out: PathBuf,
        /// Another seed gives other people
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
}

#[derive(Args)]
pub struct Training {
    /// A CSV file with the columns path, x0, y0 ... x39, y39; rows whose role is test are left out
    manifest: PathBuf,
    /// The model file to write
    #[arg(long, short)]
    out: PathBuf,
    /// How many varied copies of the faces each stage learns from; fewer is quicker and worse
    #[arg(long, default_value_t = Settings::DEFAULT.samples)]
    samples: usize,
    /// The same seed gives the same model
    #[arg(long, default_value_t = Settings::DEFAULT.seed)]
    seed: u64,
}

impl Training {
    /// Fails now on what would otherwise fail after minutes of training.
    fn prepare(&self) -> Result<(Vec<MarkedFace>, Settings)> {
        if self.out.is_dir() {
            let out = self.out.display();
            return Err(Error::Invalid(format!("{out} is a folder; give --out a file's name")));
        }
        let faces = faces(&self.manifest)?;
        make_folder_for(&self.out)?;
        Ok((faces, Settings { samples: self.samples, seed: self.seed }))
    }
}

impl Command {
    pub fn run(self, json: bool) -> Outcome {
        let files = match self {
            Self::TrainLandmarks(training) => {
                let (faces, settings) = training.prepare()?;
                let model = with_bar(|bar| finder::landmarks::train(&faces, settings, bar))?;
                vec![(training.out, model.to_bytes())]
            }
            Self::TrainDetector { training, backgrounds, landmarks } => {
                let (models, paths) =
                    (Finder::read(None, landmarks.as_deref())?, pictures(backgrounds)?);
                let (faces, settings) = training.prepare()?;
                let model = with_bar(|bar| {
                    let backgrounds = finder::load_backgrounds(&paths, bar)?;
                    finder::detector::train(
                        &faces,
                        &backgrounds,
                        models.landmarker(),
                        settings,
                        bar,
                    )
                })?;
                vec![(training.out, model.to_bytes())]
            }
            Self::SampleFaces { manifest, out, seed } => {
                sample_files(&sample_faces::make(&faces(&manifest)?, seed)?, &out)
            }
        };
        for (path, content) in &files {
            make_folder_for(path)?;
            std::fs::write(path, content).map_err(Error::io(path))?;
            if !json {
                println!("wrote {} ({} bytes)", path.display(), content.len());
            }
        }
        if json {
            let files = files.iter().map(
                |(path, content)| json!({ "path": path.to_string_lossy(), "bytes": content.len() }),
            );
            println!("{}", json!({ "files": Vec::from_iter(files) }));
        }
        Ok(())
    }
}

fn make_folder_for(file: &Path) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder).map_err(Error::io(folder))
}

fn faces(manifest: &Path) -> Result<Vec<MarkedFace>> {
    let photos = dataset::landmarks::read(manifest)?;
    with_bar(|progress| MarkedFace::load_training(&photos, progress))
}

fn pictures(files_or_folders: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let list = |path: PathBuf| if path.is_dir() { pictures_under(&path) } else { Ok(vec![path]) };
    Ok(files_or_folders.into_iter().map(list).collect::<Result<Vec<_>>>()?.concat())
}

/// A folder of pictures for each person, a group picture, and a manifest with eyes and landmarks.
fn sample_files(people: &[Vec<MarkedFace>], folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let jpeg = |picture: &GrayImage| {
        let mut file = Vec::new();
        let encoded = picture.write_with_encoder(JpegEncoder::new_with_quality(&mut file, 90));
        encoded.expect("a small grey picture encodes into memory");
        file
    };
    let mut manifest = "path,person,left_eye_x,left_eye_y,right_eye_x,right_eye_y".to_owned();
    manifest.extend((0..Landmarks::COUNT).map(|index| format!(",x{index},y{index}")));
    let mut files = vec![(folder.join("group.jpg"), jpeg(&sample_faces::group(people)))];
    for (name, faces) in sample_faces::NAMES.iter().zip(people) {
        for (number, MarkedFace { pixels, landmarks }) in (1..).zip(faces) {
            let (path, eyes) = (format!("{name}/{number}.jpg"), landmarks.eyes());
            manifest += &format!("\n{path},{name}");
            let points = [eyes.left, eyes.right].into_iter().chain(landmarks.0);
            manifest.extend(points.map(|point| format!(",{:.1},{:.1}", point.x, point.y)));
            files.push((folder.join(path), jpeg(pixels)));
        }
    }
    files.push((folder.join("faces.csv"), (manifest + "\n").into()));
    files
}
