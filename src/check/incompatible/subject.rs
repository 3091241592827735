use crate::runtime::class_path::ClassPathItem;
use crate::runtime::contents::Contents;

/// A jar, and what the launch is certain to load from it.
pub struct Subject<'p, 'a> {
    pub entry: &'p ClassPathItem<'a>,
    pub contents: Option<Contents<'p>>,
    pub main_class: Option<&'p str>,
    /// The main class, the classes that settings name, and the formats, which Spark loads all together.
    pub loaded: Vec<String>,
}
