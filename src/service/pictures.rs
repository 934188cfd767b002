//! Getting a request's pictures into the pool, within the memory that they need.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures_util::future::join_all;
use image::GrayImage;

use super::{Reservation, Result, Service, ServiceError};
use crate::vision::decode::{self, Channels};
use crate::vision::{Found, Locate};

/// A picture's file.
#[derive(Debug, Clone)]
pub struct Picture {
    pub file: Bytes,
    /// The memory that the file was admitted under, which is held for as long as the file is.
    pub reservation: Option<Arc<Reservation>>,
}

impl From<Vec<u8>> for Picture {
    fn from(file: Vec<u8>) -> Self {
        Self { file: file.into(), reservation: None }
    }
}

impl Service {
    /// Runs CPU work that belongs to a request, such as taking its body apart.
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.foreground.run(work).await
    }

    /// Runs `work` on a picture's file, once there is memory to decode it into `channels`.
    pub(super) async fn with_picture<T: Send + 'static>(
        self: &Arc<Self>,
        picture: Picture,
        channels: Channels,
        work: impl FnOnce(&Self, &[u8]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (in_flight, queued) = (self.metrics.picture_in_flight(), Instant::now());
        let (file, service, pool_side) = (picture.file.clone(), self.clone(), self.clone());
        let run = move |pixels: Reservation| {
            let (_held, picture) = ((in_flight, pixels), picture);
            service.metrics.stage_ended("queue", queued);
            work(&service, &picture.file)
        };
        // The memory is nearly always free, and then the picture queues only once.
        let attempt = self.compute(move || {
            let needed = decode::memory_needed(&file, channels)?;
            Ok(match pool_side.memory.take_pixels(needed)? {
                Some(pixels) => Break(run(pixels)?),
                None => Continue((needed, run)),
            })
        });
        match attempt.await? {
            Break(answer) => Ok(answer),
            Continue((needed, run)) => {
                let pixels = self.memory.wait_for_pixels(needed).await;
                self.compute(move || run(pixels)).await
            }
        }
    }

    /// The picture in grey, and its faces, largest first.
    pub(super) fn find_faces(
        &self,
        file: &[u8],
        locate: Locate,
    ) -> Result<(GrayImage, Vec<Found>)> {
        let photo = self.metrics.time("decode", || decode::grey(file))?;
        let faces = self.metrics.time("locate", || locate.all_with(&self.finder, &photo))?;
        Ok((photo, faces))
    }
}

/// Awaits the work on each of a request's pictures. The first to fail, if there are several, is named.
pub(super) async fn each_picture<T>(
    work: impl ExactSizeIterator<Item = impl Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    let count = work.len();
    let name = |(index, result): (usize, Result<T>)| {
        result.map_err(|error| in_picture(error, index, count))
    };
    join_all(work).await.into_iter().enumerate().map(name).collect()
}

pub(super) fn in_picture(error: ServiceError, index: usize, count: usize) -> ServiceError {
    if count == 1 { error } else { ServiceError::InPicture { index, source: Box::new(error) } }
}
