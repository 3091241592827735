//! The variables that carry a session's state from one process to the next.

/// The options of `exec` or `env`, quoted as for a shell. They are not in the stand-in, since they may hold a secret.
pub const OPTIONS: &str = "SPARKRIG_OPTIONS";
/// What the command's variables were before, as JSON.
pub const REPLACED: &str = "SPARKRIG_REPLACED";
/// The names of the variables that were just put back. `env` must put them back in its shell too.
pub const RESTORED: &str = "SPARKRIG_RESTORED";
/// The user's `BASH_ENV`, which the stand-in's hook loads.
pub const USERS_BASH_ENV: &str = "SPARKRIG_BASH_ENV";
/// The stand-in's scripts set this.
pub const THROUGH_HOME: &str = "SPARKRIG_THROUGH_HOME";
/// The `SPARK_HOME` that the program set in the stand-in's place. It is empty if the program removed the variable.
pub const CHOSEN_HOME: &str = "SPARKRIG_CHOSEN_HOME";
/// The folder of the `pyspark` package. Our Python module states it, so that nothing need be asked.
pub const PACKAGE: &str = "SPARKRIG_PYSPARK";
/// The path of the Python code that leads a session to a kept server.
pub const KEEP_WARM: &str = "SPARKRIG_KEEP_WARM";
/// That code's builder has these values, each as `key=value` in a JSON list.
pub const SERVERS_BUILDER: &str = "SPARKRIG_SERVERS_BUILDER";
/// With this, it only asks which server fits the launch.
pub const WHICH_SERVER: &str = "SPARKRIG_WHICH_SERVER";

/// PySpark sets this for the launcher that it starts.
pub const GATEWAY_FILE: &str = "_PYSPARK_DRIVER_CONN_INFO_PATH";
pub const REMOTE: &str = "SPARK_REMOTE";
pub const BASH_ENV: &str = "BASH_ENV";
