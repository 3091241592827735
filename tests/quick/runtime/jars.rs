//! Writes class files and jars, so that the quick tests need no compiler.

pub type File = (String, Vec<u8>);

pub fn jar(files: &[File]) -> Vec<u8> {
    crate::code::jar::jar(&files.iter().map(|(name, bytes)| (name.as_str(), bytes.clone())).collect::<Vec<_>>())
}

pub fn text(name: &str, content: &str) -> File {
    (name.into(), content.into())
}

pub struct Class {
    name: String,
    parent: String,
    java: u16,
    constants: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

impl Class {
    pub fn named(name: &str) -> Self {
        let name = name.replace('.', "/");
        let parent = "java/lang/Object".into();
        Self { name, parent, java: 8, constants: Vec::new(), methods: Vec::new() }
    }

    pub fn extending(self, parent: &str) -> Self {
        Self { parent: parent.replace('.', "/"), ..self }
    }

    pub fn for_java(self, java: u16) -> Self {
        Self { java, ..self }
    }

    pub fn using(mut self, class: &str) -> Self {
        self.reference(7, &class.replace('.', "/"));
        self
    }

    pub fn with_main(self) -> Self {
        self.method(0x09, "main", "([Ljava/lang/String;)V", &[0xb1])
    }

    pub fn with_instance_main(self) -> Self {
        self.method(0x01, "main", "([Ljava/lang/String;)V", &[0xb1])
    }

    pub fn returning(mut self, method: &str, text: &str) -> Self {
        let [_, index] = self.reference(8, text);
        self.method(0x01, method, "()Ljava/lang/String;", &[0x12, index, 0xb0])
    }

    fn method(mut self, flags: u8, name: &str, descriptor: &str, code: &[u8]) -> Self {
        let [name, descriptor, attribute] = [name, descriptor, "Code"].map(|text| self.text(text));
        let content = [&[0; 4], &(code.len() as u32).to_be_bytes(), code, &[0; 4]].concat();
        let length = (content.len() as u32).to_be_bytes();
        self.methods.push([&[0, flags], &name[..], &descriptor, &[0, 1], &attribute, &length, &content].concat());
        self
    }

    fn constant(&mut self, bytes: Vec<u8>) -> [u8; 2] {
        self.constants.push(bytes);
        (self.constants.len() as u16).to_be_bytes()
    }

    fn text(&mut self, text: &str) -> [u8; 2] {
        self.constant([&[1], &(text.len() as u16).to_be_bytes()[..], text.as_bytes()].concat())
    }

    fn reference(&mut self, tag: u8, text: &str) -> [u8; 2] {
        let text = self.text(text);
        self.constant([&[tag], &text[..]].concat())
    }

    pub fn file(mut self) -> File {
        let [this, parent] = [self.name.clone(), self.parent.clone()].map(|name| self.reference(7, &name));
        let number = |number: usize| (number as u16).to_be_bytes();
        let parts: [&[u8]; 11] = [
            b"\xCA\xFE\xBA\xBE\0\0",
            &number(usize::from(self.java) + 44),
            &number(self.constants.len() + 1),
            &self.constants.concat(),
            &[0, 0x21],
            &this,
            &parent,
            // No interfaces and no fields.
            &[0; 4],
            &number(self.methods.len()),
            &self.methods.concat(),
            &[0; 2],
        ];
        (format!("{}.class", self.name), parts.concat())
    }
}
