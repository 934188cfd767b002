//! Reading a request's body within limits of size, memory and time.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, EXPECT};
use axum::middleware::Next;
use axum::response::Response;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, timeout, timeout_at};

use super::App;
use crate::Error;
use crate::service::{Reservation, Result, ServiceError};

/// Bytes a second. An upload that averages less is holding memory for nothing.
const SLOWEST_UPLOAD: f64 = 2_000.0;

/// The body's chunks, failing if the client stalls or crawls.
pub fn chunks(service: &App, body: Body) -> impl Stream<Item = Result<Bytes>> + use<> {
    let (stall, started) = (Duration::from_secs(service.settings.stall_seconds), Instant::now());
    stream::try_unfold((body.into_data_stream(), 0), move |(mut body, received)| async move {
        let earned = started + Duration::from_secs_f64(received as f64 / SLOWEST_UPLOAD);
        let next = timeout_at(earned.min(Instant::now()) + stall, body.try_next()).await;
        let chunk = next
            .map_err(|_| ServiceError::Stalled)?
            .map_err(|_| ServiceError::invalid("the upload broke off"))?;
        Ok(chunk.map(|chunk| {
            let received = received + chunk.len();
            (chunk, (body, received))
        }))
    })
}

/// The whole body, under a reservation of `copies` times its size.
pub async fn read(
    service: &App,
    request: Request,
    copies: usize,
) -> Result<(Bytes, Arc<Reservation>)> {
    let limit_mb = service.settings.max_upload_mb;
    let within_limit = |len: usize| match len <= limit_mb << 20 {
        true => Ok(len),
        false => Err(Error::TooLarge(format!(
            "the request is over the limit of {limit_mb} MB; send a smaller picture, or raise max_upload_mb"
        ))),
    };
    let declared =
        request.headers().get(CONTENT_LENGTH).and_then(|len| len.to_str().ok()?.parse().ok());
    let declared = within_limit(declared.unwrap_or(0))?;
    let mut reservation = service.memory.admit_body(declared * copies)?;
    let (mut chunks, mut body) =
        (std::pin::pin!(chunks(service, request.into_body())), Vec::with_capacity(declared));
    while let Some(chunk) = chunks.try_next().await? {
        service
            .memory
            .grow_body(&mut reservation, within_limit(body.len() + chunk.len())? * copies)?;
        body.extend_from_slice(&chunk);
    }
    Ok((body.into(), Arc::new(reservation)))
}

/// Reads and discards what is left of a body that was refused. If the connection were closed on a
/// client that is still sending, it would see a reset instead of the answer.
pub async fn drain_unread(State(service): State<App>, request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    // A client that waits for "100 Continue" sends nothing until the body is first read.
    let is_sending = !request.headers().contains_key(EXPECT);
    let patience = Duration::from_secs(service.settings.stall_seconds);
    let wrap = |body: Body| {
        Body::from_stream(Draining { rest: Some(body.into_data_stream()), is_sending, patience })
    };
    next.run(request.map(wrap)).await
}

struct Draining {
    rest: Option<BodyDataStream>,
    is_sending: bool,
    patience: Duration,
}

impl Stream for Draining {
    type Item = Result<Bytes, axum::Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        self.is_sending = true;
        let Some(rest) = &mut self.rest else { return Poll::Ready(None) };
        let next = ready!(rest.poll_next_unpin(context));
        if !matches!(next, Some(Ok(_))) {
            self.rest = None;
        }
        Poll::Ready(next)
    }
}

impl Drop for Draining {
    fn drop(&mut self) {
        if let Some(rest) = self.rest.take().filter(|_| self.is_sending) {
            tokio::spawn(timeout(self.patience, rest.try_for_each(|_| async { Ok(()) })));
        }
    }
}
