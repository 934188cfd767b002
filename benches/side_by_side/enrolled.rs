//! LFW's gallery, enrolled both in a service and in the library, which is the service's limit.

use std::hint::black_box;
use std::path::PathBuf;

use lineament::dataset::people::number_people;
use lineament::dataset::{Manifest, Role};
use lineament::gallery::{Gallery, Policy};
use lineament::model::{Calibration, Probe, Recognizer, builtin};
use lineament::progress::Progress;
use lineament::train::FaceSet;
use lineament::vision::resample::luma;
use lineament::vision::{Choice, Face, Locate, Portrait, decode};
use serde_json::json;

use crate::harness::data;
use crate::support::api::{Api, encoded, text};
use crate::support::server::Server;

/// One way to do a task.
pub type Interface<'a> = (&'static str, &'a dyn Fn());

pub struct Enrolled {
    pub server: Server,
    /// Has a key of its own, as programs do, which is looked up on every call.
    pub client: Api,
    pub faces: FaceSet<'static>,
    pub gallery: Gallery,
    pub calibration: Calibration,
    /// Other photos of the same people, each with its person.
    pub probes: Vec<(String, Vec<u8>)>,
}

/// What `/enroll` keeps of a photo.
pub fn portrait(file: &[u8], choice: Choice) -> lineament::Result<Portrait> {
    let photo = decode::colour(file)?;
    Ok(Portrait::cut(&photo, &Locate::from(choice).one(&luma(&photo))?.place))
}

impl Enrolled {
    pub fn new() -> Self {
        let (manifest, server) = (Manifest::read(&data("lfw.csv")).unwrap(), Server::start());
        let with_role = |role| {
            let photos = manifest.with_role(role);
            photos.map(|photo| (photo.person.clone(), std::fs::read(&photo.path).unwrap()))
        };
        let is_stored = |(person, file): &(String, Vec<u8>)| {
            server.post(&format!("/enroll?face=center&person={}", encoded(person)), file).status
                == 201
        };
        let (people, files): (Vec<_>, Vec<_>) = with_role(Role::Gallery).filter(is_stored).unzip();
        let portraits =
            Vec::from_iter(files.iter().map(|file| portrait(file, Choice::Center).unwrap()));
        let faces = FaceSet::new(number_people(people), move |index| portraits[index].face());
        let Recognizer { model, calibration } = builtin::named("default").unwrap();
        let key = server.json("POST", "/keys", json!({"scope": "manage"})).expect(201);
        Self {
            client: server.as_key(&text(&key["key"])),
            gallery: faces.gallery(&model, "", &Progress::default()).unwrap(),
            probes: with_role(Role::Probe).collect(),
            server,
            faces,
            calibration,
        }
    }

    /// Gives the library the model that the service has switched to.
    pub fn follow_model(&mut self) {
        let file = self.server.get(&format!("/models/{}/file", self.server.model())).body;
        let Recognizer { model, calibration } = Recognizer::from_bytes(&file).unwrap();
        self.gallery = self.faces.gallery(&model, "", &Progress::default()).unwrap();
        self.calibration = calibration;
    }

    /// Every face of a photo, by the library.
    pub fn describe(&self, file: &[u8]) -> Vec<Probe> {
        let photo = decode::grey(file).unwrap();
        let faces = Locate::default().all(&photo).unwrap();
        faces
            .iter()
            .map(|face| self.gallery.model().probe(&Face::cut(&photo, &face.place)))
            .collect()
    }

    /// What `/identify` does, by the library. Returns how many faces there are.
    pub fn identify(&self, file: &[u8]) -> usize {
        let probes = self.describe(file);
        black_box(self.gallery.identify(&self.calibration, &probes, &Policy::default())).len()
    }

    /// Saves a file where the command line runs.
    pub fn save(&self, name: &str, file: &[u8]) -> PathBuf {
        let path = self.server.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, file).unwrap();
        path
    }

    /// Gives `time` each way to identify `photo` but the page.
    pub fn each_interface(&self, photo: &[u8], time: impl FnMut(Interface)) {
        self.save("photo.jpg", photo);
        let recognize = "/api/v1/recognition/recognize";
        let interfaces: [Interface; 3] = [
            ("HTTP", &|| assert_eq!(self.client.post("/identify", photo).status, 200)),
            ("CompreFace HTTP", &|| {
                assert_eq!(self.client.multipart(recognize, &[("file", photo)]).status, 200);
            }),
            ("Command line", &|| _ = self.server.cli(&["identify", "photo.jpg"])),
        ];
        interfaces.into_iter().for_each(time);
    }
}
