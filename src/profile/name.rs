//! The name of a profile or a job.

use crate::settings::Owner;

pub const DEFAULT: &str = "default";

/// A job and a profile may have the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name<'a> {
    Job(&'a str),
    Profile(&'a str),
}

impl<'a> Name<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Job(text) | Self::Profile(text)) = self;
        text
    }

    pub fn is_job(self) -> bool {
        matches!(self, Self::Job(_))
    }

    pub fn of(owner: &'a Owner) -> Self {
        if owner.is_job { Self::Job(&owner.name) } else { Self::Profile(&owner.name) }
    }

    pub fn owner(self) -> Owner {
        Owner { is_job: self.is_job(), ..Owner::profile(self.text()) }
    }
}
