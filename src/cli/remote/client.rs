//! Finding the service and its key, and calling it.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use rayon::prelude::*;
use serde_json::Value;
use ureq::http::{Method, Request, Response};
use ureq::{Agent, AsSendBody, Body};

use super::{Query, text};
use crate::cli::Outcome;
use crate::cli::progress_bar::with_bar;
use crate::cli::settings::SettingsFlags;
use crate::service::{ADDRESS_FILE, KEY_FILE, Settings};

/// A busy service is asked again every second, this many times.
const BUSY_RETRIES: u32 = 120;

#[derive(Args)]
#[command(next_help_heading = "Finding the service")]
pub struct Connection {
    /// The service's address [default: that of the service on the data folder]
    #[arg(long, env = "LINEAMENT_URL")]
    url: Option<String>,
    /// The key [default: LINEAMENT_API_KEY, or else admin.key in the data folder]
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Connection {
    pub fn open(self) -> Outcome<Client> {
        let settings = self.settings.load()?;
        let address = self
            .url
            .or_else(|| saved(&settings, ADDRESS_FILE))
            .unwrap_or_else(|| settings.listen.clone());
        Ok(Client::new(&address, self.key.or_else(|| admin_key(&settings)).as_deref()))
    }
}

pub fn admin_key(settings: &Settings) -> Option<String> {
    Some(settings.api_key.clone())
        .filter(|key| !key.is_empty())
        .or_else(|| saved(settings, KEY_FILE))
}

fn saved(settings: &Settings, name: &str) -> Option<String> {
    let text = std::fs::read_to_string(settings.data.join(name)).ok()?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub struct Client {
    agent: Agent,
    url: String,
    key: Option<String>,
    retries: u32,
}

/// The service's refusal of one request.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub status: u16,
    pub code: String,
    pub message: String,
    /// Which of several pictures it is about, counted from 1.
    pub picture: Option<usize>,
}

impl Client {
    pub fn new(address: &str, key: Option<&str>) -> Self {
        let url =
            if address.contains("://") { address.into() } else { format!("http://{address}") };
        #[expect(deprecated, reason = "the database driver uses ring, and one library is enough")]
        let provider = rustls::crypto::ring::default_provider();
        // This fails only if an earlier client has installed it.
        _ = provider.install_default();
        // Keys and faces go to the given address alone: through no proxy, and after no redirect.
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(10)))
            .max_idle_connections(64)
            .max_idle_connections_per_host(64);
        let (url, key) =
            (url.trim().trim_end_matches('/').to_owned(), key.map(|key| key.trim().to_owned()));
        Self { agent: config.build().into(), url, key, retries: BUSY_RETRIES }
    }

    /// Takes a 503 for an answer.
    pub fn impatient(self) -> Self {
        Self { retries: 0, ..self }
    }

    pub fn get(&self, path: &str) -> Outcome<Value> {
        self.call(Method::GET, path, &Query::new(), &[])
    }

    pub fn post(&self, path: &str, query: &Query, body: &[u8]) -> Outcome<Value> {
        self.call(Method::POST, path, query, body)
    }

    pub fn call(&self, method: Method, path: &str, query: &Query, body: &[u8]) -> Outcome<Value> {
        let answer =
            self.send(method, path, query, || Ok(body))?.into_body().with_config().read_to_vec()?;
        Ok(if answer.is_empty() { Value::Null } else { serde_json::from_slice(&answer)? })
    }

    /// The successful response. `body` is called for each attempt.
    pub fn send<B: AsSendBody>(
        &self,
        method: Method,
        path: &str,
        query: &Query,
        body: impl Fn() -> Outcome<B>,
    ) -> Outcome<Response<Body>> {
        let given = query.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let url = format!(
            "{}{path}?{}",
            self.url,
            form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
        );
        let mut attempts = 0;
        loop {
            attempts += 1;
            let mut request = Request::builder().method(&method).uri(url.trim_end_matches('?'));
            if let Some(key) = &self.key {
                request = request.header("x-api-key", key);
            }
            let mut response = self.agent.run(request.body(body()?)?).map_err(|cause| {
                format!("cannot reach {}: {cause}; check that the service is running, or give its address", self.url)
            })?;
            match response.status().as_u16() {
                200..300 => return Ok(response),
                503 if attempts <= self.retries => std::thread::sleep(Duration::from_secs(1)),
                status => {
                    let body = response.body_mut().read_json::<Value>().unwrap_or_default();
                    // CompreFace's errors are not nested.
                    let error = body.get("error").unwrap_or(&body);
                    let message = error["message"]
                        .as_str()
                        .map_or(format!("{} answered {status}", self.url), str::to_owned);
                    let picture = error["picture"].as_u64().map(|number| number as usize);
                    return Err(Refusal {
                        status,
                        code: text(&error["code"]).to_owned(),
                        message,
                        picture,
                    }
                    .into());
                }
            }
        }
    }

    /// Posts a photo. A refusal that concerns this photo alone is the inner error.
    pub fn post_photo(
        &self,
        path: &str,
        query: &Query,
        photo: &Path,
    ) -> Outcome<Result<Value, Refusal>> {
        let file = match std::fs::read(photo) {
            Ok(file) => file,
            Err(cause) => {
                return Ok(Err(Refusal {
                    status: 400,
                    code: "unreadable_file".into(),
                    message: cause.to_string(),
                    picture: None,
                }));
            }
        };
        about_one_photo(self.post(path, query, &file))
    }
}

/// Tells a refusal that other photos may not meet from one that ends the whole command.
pub fn about_one_photo<T>(outcome: Outcome<T>) -> Outcome<Result<T, Refusal>> {
    match outcome.map_err(|error| error.downcast::<Refusal>()) {
        Ok(answer) => Ok(Ok(answer)),
        Err(Ok(refusal)) if matches!(refusal.status, 400 | 409 | 413 | 415 | 422 | 500) => {
            Ok(Err(*refusal))
        }
        Err(Ok(refusal)) => Err(refusal),
        Err(Err(other)) => Err(other),
    }
}

/// Applies `call` to every item under a progress bar, with enough calls in flight to keep the
/// service's cores busy while others wait for its disk.
pub fn in_parallel<T: Sync, R: Send>(
    stage: &str,
    items: &[T],
    call: impl Fn(&T) -> Outcome<R> + Sync,
) -> Outcome<Vec<R>> {
    let threads =
        std::thread::available_parallelism().map_or(8, |cores| 6 * cores.get()).clamp(8, 48);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads.min(items.len().max(1))).build()?;
    with_bar(|progress| {
        progress.begin(stage, items.len());
        pool.install(|| {
            items.par_iter().map(|item| call(item).inspect(|_| _ = progress.step())).collect()
        })
    })
}
