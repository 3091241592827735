//! Merges the layers into winners, each with its origin. `docs/launching.md` states the order.

mod builder;
mod code;
mod combine;
mod contact;
mod earlier_runs;
mod environment;
mod facts;
mod indirect;
mod inputs;
mod layers;
mod locks;
mod merged;
mod needs;
mod request;
mod submission;
mod trust;
mod variables;

pub use code::{COMPUTED, add_code};
pub use combine::{merge_with, needs_site};
pub use contact::Contact;
pub use earlier_runs::{HISTORY_SERVER, SIZE_FROM};
pub use facts::{EarlierRuns, Facts, SecretValues};
pub use indirect::deliver_to_yarn;
pub use inputs::{Files, Inputs};
pub use layers::key_and_value;
pub use locks::{Breach, Breaker, breaches};
pub use merged::{Merged, Unsettled};
pub use needs::{Needs, ShapeSource, named_files};
pub use request::{Action, Choices, Destination, Purpose, Request};
pub use submission::submission;
pub use trust::{merge, merge_trusted};
