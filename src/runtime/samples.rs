//! The few names that stand for a jar. They are picked while it is indexed, since a second pass would be slow.

/// How many of each kind. Each is unpacked, and a launch may have hundreds of jars.
const MAX_OF_A_KIND: usize = 8;

#[derive(Clone, Default)]
pub struct Samples {
    pub signatures: Vec<String>,
    pub classes: Vec<String>,
    /// The classes of Scala objects.
    pub objects: Vec<String>,
    pub has_relocated_scala: bool,
}

impl Samples {
    /// Takes the jar's next name.
    pub fn see(&mut self, name: &[u8]) {
        // `META-INF/versions` holds classes for newer Javas, which older ones pass over.
        if let Some(inside) = name.strip_prefix(b"META-INF/") {
            if inside.ends_with(b".SF") && !inside.contains(&b'/') {
                keep(&mut self.signatures, name);
            }
            return;
        }
        self.has_relocated_scala |= name.ends_with(b"/scala/Predef.class");
        if name.ends_with(b".class") && !name.ends_with(b"-info.class") {
            keep(&mut self.classes, name);
        }
        if name.ends_with(b"$.class") {
            keep(&mut self.objects, name);
        }
    }
}

fn keep(names: &mut Vec<String>, name: &[u8]) {
    if names.len() < MAX_OF_A_KIND
        && let Ok(name) = str::from_utf8(name)
    {
        names.push(name.to_owned());
    }
}
