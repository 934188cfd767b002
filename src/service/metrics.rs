//! What the service counts and times, in Prometheus's format. No label holds a user's text.

use std::sync::atomic::AtomicI64;
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::{Caller, Result, Scope, Service};

type Labels = Vec<(&'static str, String)>;
type Timings = Family<Labels, Histogram, fn() -> Histogram>;

pub struct Metrics {
    requests: Family<Labels, Counter>,
    request_seconds: Timings,
    stage_seconds: Timings,
    pictures_in_flight: Gauge,
}

/// Counts a picture as in flight until this is dropped.
pub(super) struct InFlight(Gauge<i64, AtomicI64>);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.dec();
    }
}

impl Default for Metrics {
    fn default() -> Self {
        let timings = || {
            Timings::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.000_125, 2.0, 18))
            })
        };
        Self {
            requests: Family::default(),
            request_seconds: timings(),
            stage_seconds: timings(),
            pictures_in_flight: Gauge::default(),
        }
    }
}

impl Metrics {
    /// `route` is the pattern that matched, never the path.
    pub fn count_request(&self, method: &str, route: &str, status: u16, took: Duration) {
        let mut labels = vec![("method", method.to_owned()), ("route", route.to_owned())];
        self.request_seconds.get_or_create(&labels).observe(took.as_secs_f64());
        labels.push(("status", status.to_string()));
        self.requests.get_or_create(&labels).inc();
    }

    pub(super) fn time<T>(&self, stage: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.stage_ended(stage, start);
        result
    }

    pub(super) fn stage_ended(&self, stage: &str, start: Instant) {
        self.stage_seconds
            .get_or_create(&vec![("stage", stage.to_owned())])
            .observe(start.elapsed().as_secs_f64());
    }

    pub(super) fn picture_in_flight(&self) -> InFlight {
        self.pictures_in_flight.inc();
        InFlight(self.pictures_in_flight.clone())
    }
}

impl Service {
    /// Every metric, in the OpenMetrics text format.
    pub async fn metrics_text(&self, caller: &Caller) -> Result<String> {
        caller.require_everywhere(Scope::Identify)?;
        let [people, faces, jobs] = [(); 3].map(|()| Family::<Labels, Gauge>::default());
        for snapshot in self.collections.snapshots() {
            let labels = vec![("collection_id", snapshot.id().to_string())];
            people.get_or_create(&labels).set(snapshot.people.len() as i64);
            faces.get_or_create(&labels).set(snapshot.gallery.len() as i64);
        }
        for (state, count) in self.store.job_counts().await? {
            jobs.get_or_create(&vec![("state", state)]).set(count as i64);
        }
        let upload_bytes: Gauge = Gauge::default();
        upload_bytes.set(self.memory.bodies_in_flight() as i64);

        let (mut registry, metrics) = (Registry::with_prefix("lineament"), &self.metrics);
        registry.register("requests", "Requests answered", metrics.requests.clone());
        registry.register("request_seconds", "Time to answer", metrics.request_seconds.clone());
        registry.register(
            "stage_seconds",
            "Time in each stage of a picture",
            metrics.stage_seconds.clone(),
        );
        registry.register(
            "queue_pictures",
            "Pictures waiting or being worked on",
            metrics.pictures_in_flight.clone(),
        );
        registry.register("queue_upload_bytes", "Memory reserved for request bodies", upload_bytes);
        registry.register("people", "People enrolled", people);
        registry.register("faces", "Faces enrolled", faces);
        registry.register("jobs", "Jobs in each state", jobs);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry)
            .expect("a string takes any text");
        Ok(text)
    }
}
