//! A plain HTTP client, with the calls that most tests make.

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use super::pictures::sample;
use super::wait_for;

#[derive(Clone)]
pub struct Api {
    pub address: String,
    pub key: String,
    agent: Agent,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    /// The JSON body, or null, of a reply that must have this status.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.2000}", String::from_utf8_lossy(&self.body));
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The message of a reply that must be this error.
    #[track_caller]
    pub fn error(&self, status: u16, code: &str) -> String {
        let error = &self.expect(status)["error"];
        assert_eq!(error["code"], code, "{error}");
        error["message"].as_str().unwrap().to_owned()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// Text as it goes into a path or a query.
pub fn encoded(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

/// A JSON string's text.
#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// One field of each item of a list.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

impl Api {
    pub fn new(address: &str, key: &str) -> Self {
        let config =
            Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        Self {
            address: address.to_owned(),
            key: key.to_owned(),
            agent: config.max_idle_connections_per_host(10).build().into(),
        }
    }

    pub fn as_key(&self, key: &str) -> Self {
        Self { key: key.to_owned(), ..self.clone() }
    }

    /// Fails if the service does not answer.
    pub fn attempt(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Reply, ureq::Error> {
        let mut request =
            Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let key = [("x-api-key", self.key.as_str())].into_iter().filter(|(_, key)| !key.is_empty());
        for (name, value) in key.chain(headers.iter().copied()) {
            request = request.header(name, value);
        }
        let (head, body) = self.agent.run(request.body(body).unwrap())?.into_parts();
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.into_with_config().read_to_vec()?,
        })
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        self.attempt(method, path, headers, body).unwrap()
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], &[])
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, &[], &[])
    }

    pub fn post(&self, path: &str, body: &[u8]) -> Reply {
        self.send("POST", path, &[], body)
    }

    pub fn json(&self, method: &str, path: &str, body: Value) -> Reply {
        self.send(
            method,
            path,
            &[("content-type", "application/json")],
            body.to_string().as_bytes(),
        )
    }

    pub fn multipart(&self, path: &str, parts: &[(&str, &[u8])]) -> Reply {
        let mut body = Vec::new();
        for (name, content) in parts {
            let file_name =
                if std::str::from_utf8(content).is_ok() { "" } else { "; filename=\"wrong.txt\"" };
            body.extend(
                format!(
                    "--cut\r\nContent-Disposition: form-data; name=\"{name}\"{file_name}\r\n\r\n"
                )
                .bytes(),
            );
            body.extend([*content, b"\r\n"].concat());
        }
        body.extend(b"--cut--\r\n");
        self.send("POST", path, &[("content-type", "multipart/form-data; boundary=cut")], &body)
    }

    /// Enrols a picture, and returns its face's id.
    #[track_caller]
    pub fn enrol(&self, person: &str, picture: &[u8]) -> String {
        text(
            &self.post(&format!("/enroll?person={}", encoded(person)), picture).expect(201)["faces"]
                [0]["id"],
        )
    }

    /// Enrols the first three pictures of each of these sample faces, under its letter.
    pub fn enrol_samples(&self, faces: &str) {
        for (face, number) in
            faces.chars().flat_map(|face| (1..=3).map(move |number| (face, number)))
        {
            self.enrol(&face.to_string(), &sample(face, number));
        }
    }

    /// The answer about the first face of a picture.
    #[track_caller]
    pub fn identify(&self, picture: &[u8]) -> Value {
        self.post("/identify", picture).expect(200)["faces"][0].clone()
    }

    /// The whole answers about the fourth picture of every sample face.
    pub fn answers(&self) -> Vec<Value> {
        "abcde".chars().map(|face| self.post("/identify", &sample(face, 4)).expect(200)).collect()
    }

    pub fn model(&self) -> String {
        text(&self.get("/collections/default").expect(200)["model"])
    }

    /// Waits until the job that `queued` describes satisfies `done`, and returns it.
    pub fn job_when(&self, queued: &Value, done: impl Fn(&Value) -> bool) -> Value {
        wait_for("a job", || {
            Some(self.get(&format!("/train/{}", text(&queued["id"]))).expect(200)).filter(&done)
        })
    }

    pub fn job_end(&self, queued: &Value) -> Value {
        self.job_when(queued, |job| job["state"] != "queued" && job["state"] != "running")
    }

    /// Waits for a job that must succeed.
    #[track_caller]
    pub fn succeed(&self, accepted: Reply) -> Value {
        let job = self.job_end(&accepted.expect(202));
        assert_eq!(job["state"], "succeeded", "{job}");
        job
    }

    #[track_caller]
    pub fn train(&self, options: Value) -> Value {
        self.succeed(self.json("POST", "/train", options))
    }
}
