//! Admission by memory. A body is held from its first byte to its answer, and one that does not fit
//! is refused at once. Decoded pixels are held only while they are worked on, so that memory is
//! waited for.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Result, ServiceError};
use crate::Error;

/// Budgets are counted in these many bytes. Every request takes at least one, which bounds the queue.
const UNIT: usize = 64 << 10;

pub struct Memory {
    bodies: Arc<Semaphore>,
    pixels: Arc<Semaphore>,
    /// The size of each of the two budgets.
    units: usize,
    /// The most that one picture may need, even when it runs alone.
    ceiling: usize,
}

/// Memory that is given back when this is dropped.
#[derive(Debug)]
pub struct Reservation(OwnedSemaphorePermit);

impl Memory {
    pub fn new(megabytes: usize) -> Self {
        let units = (megabytes << 20) / 2 / UNIT;
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let machine =
            system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
        let budget = || Arc::new(Semaphore::new(units));
        let ceiling = (machine as usize / 4 * 3).saturating_sub(units * UNIT).max(units * UNIT);
        Self { bodies: budget(), pixels: budget(), units, ceiling }
    }

    /// However large it is, a body leaves a quarter of the budget, so that it neither shuts out the
    /// small requests nor waits for there to be none.
    fn units_for(&self, body_bytes: usize) -> usize {
        body_bytes.div_ceil(UNIT).clamp(1, self.units * 3 / 4)
    }

    pub fn admit_body(&self, bytes: usize) -> Result<Reservation> {
        self.take_for_body(self.units_for(bytes)).map(Reservation)
    }

    /// Makes `reservation` cover `bytes`, for a body whose length was not declared.
    pub fn grow_body(&self, reservation: &mut Reservation, bytes: usize) -> Result<()> {
        let lacking = self.units_for(bytes).saturating_sub(reservation.0.num_permits());
        reservation.0.merge(self.take_for_body(lacking)?);
        Ok(())
    }

    fn take_for_body(&self, units: usize) -> Result<OwnedSemaphorePermit> {
        let taken = self.bodies.clone().try_acquire_many_owned(units as u32);
        taken.map_err(|_| {
            ServiceError::Busy("too many uploads are in flight; try again in a moment")
        })
    }

    /// None if the memory is not free now, and has to be waited for.
    pub fn take_pixels(&self, bytes: usize) -> Result<Option<Reservation>> {
        if bytes > self.ceiling {
            return Err(Error::TooLarge(format!(
                "the picture needs {} MB to work on and this machine can spare {}; scale it down",
                bytes >> 20,
                self.ceiling >> 20
            ))
            .into());
        }
        let taken = self.pixels.clone().try_acquire_many_owned(self.units_for_pixels(bytes));
        Ok(taken.ok().map(Reservation))
    }

    pub async fn wait_for_pixels(&self, bytes: usize) -> Reservation {
        let taken = self.pixels.clone().acquire_many_owned(self.units_for_pixels(bytes)).await;
        Reservation(taken.expect("the budget is never closed"))
    }

    /// A picture that is larger than the budget takes all of it, and so runs alone.
    fn units_for_pixels(&self, bytes: usize) -> u32 {
        bytes.div_ceil(UNIT).min(self.units) as u32
    }

    /// The bytes that are reserved now for bodies.
    pub fn bodies_in_flight(&self) -> usize {
        (self.units - self.bodies.available_permits()) * UNIT
    }
}
