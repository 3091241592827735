//! Leads every Spark that another program starts through sparkrig.
//!
//! Python and Spark's own scripts start `$SPARK_HOME/bin/spark-submit`. So the program gets a `stand_in` for that home,
//! whose launcher is sparkrig. `enter` makes its environment, and `leave` undoes that for a launch that arrives.
//! `kept` has the servers of `keep_warm`.

mod command_env;
mod enter;
mod home;
pub mod kept;
mod leave;
mod line;
mod names;
mod printed;
mod python;
mod replaced;
mod stand_in;
mod watched;

pub use enter::{Session, dry_run_line};
pub use leave::{current, is_python_waiting, leave};
pub use line::PYTHON_SESSION;
pub use printed::Form;
