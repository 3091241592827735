//! What a class file says about its class. The layout is chapter 4 of the JVM specification.

const PUBLIC: usize = 0x01;
const STATIC: usize = 0x08;

const LDC: u8 = 0x12;
const LDC_W: u8 = 0x13;
const ARETURN: u8 = 0xb0;

pub struct ClassFile<'a> {
    /// The oldest Java that can load it.
    pub java: u16,
    /// By their index, which starts at 1.
    constants: Vec<Constant<'a>>,
    /// All that follows the constants.
    body: &'a [u8],
}

#[derive(Clone, Copy)]
enum Constant<'a> {
    Text(&'a [u8]),
    Class(usize),
    String(usize),
    Other,
}

pub struct Method<'a> {
    flags: usize,
    name: &'a str,
    descriptor: &'a str,
    code: &'a [u8],
}

impl Method<'_> {
    pub fn is_static(&self) -> bool {
        self.flags & STATIC != 0
    }
}

fn number(rest: &mut &[u8], bytes: usize) -> Option<usize> {
    Some(rest.split_off(..bytes)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

impl<'a> ClassFile<'a> {
    pub fn parse(class: &'a [u8]) -> Option<Self> {
        let mut rest = class.strip_prefix(b"\xCA\xFE\xBA\xBE")?.get(2..)?;
        let java = (number(&mut rest, 2)? as u16).saturating_sub(44);
        let count = number(&mut rest, 2)?;
        let mut constants = vec![Constant::Other];
        while constants.len() < count {
            let tag = *rest.split_off_first()?;
            let length = match tag {
                1 => number(&mut rest, 2)?,
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => 8,
                _ => return None,
            };
            let mut bytes = rest.split_off(..length)?;
            match tag {
                1 => constants.push(Constant::Text(bytes)),
                7 => constants.push(Constant::Class(number(&mut bytes, 2)?)),
                8 => constants.push(Constant::String(number(&mut bytes, 2)?)),
                // A long or a double takes two places.
                5 | 6 => constants.extend([Constant::Other; 2]),
                _ => constants.push(Constant::Other),
            }
        }
        Some(Self { java, constants, body: rest })
    }

    /// A name or a descriptor, or the text that a class or a string refers to.
    fn text(&self, index: usize) -> Option<&'a str> {
        let index = match *self.constants.get(index)? {
            Constant::Class(text) | Constant::String(text) => text,
            _ => index,
        };
        let Constant::Text(bytes) = self.constants.get(index)? else { return None };
        str::from_utf8(bytes).ok()
    }

    /// Its names, descriptors and strings.
    pub fn texts(&self) -> impl Iterator<Item = &'a [u8]> {
        self.constants
            .iter()
            .filter_map(|constant| if let Constant::Text(text) = constant { Some(*text) } else { None })
    }

    pub fn mentions(&self, part: &str) -> bool {
        let finder = memchr::memmem::Finder::new(part);
        self.texts().any(|text| finder.find(text).is_some())
    }

    /// The classes that it names, as `com/acme/Main`.
    pub fn uses(&self) -> impl Iterator<Item = &'a str> {
        let indexes = (0..self.constants.len()).filter(|&index| matches!(self.constants[index], Constant::Class(_)));
        indexes.filter_map(|index| self.text(index)).filter(|name| !name.starts_with('['))
    }

    /// Its superclass, then its interfaces.
    pub fn supertypes(&self) -> Vec<&'a str> {
        self.header().map(|(supertypes, _)| supertypes).unwrap_or_default()
    }

    fn header(&self) -> Option<(Vec<&'a str>, &'a [u8])> {
        let mut rest = self.body.get(4..)?;
        let mut supertypes = Vec::from_iter(self.text(number(&mut rest, 2)?));
        for _ in 0..number(&mut rest, 2)? {
            supertypes.push(self.text(number(&mut rest, 2)?)?);
        }
        Some((supertypes, rest))
    }

    /// `None` if the file is cut short.
    pub fn methods(&self) -> Option<Vec<Method<'a>>> {
        let mut rest = self.header()?.1;
        // The fields come first, in the same form.
        self.members(&mut rest)?;
        self.members(&mut rest)
    }

    fn members(&self, rest: &mut &'a [u8]) -> Option<Vec<Method<'a>>> {
        let mut members = Vec::new();
        for _ in 0..number(rest, 2)? {
            let flags = number(rest, 2)?;
            let name = self.text(number(rest, 2)?).unwrap_or_default();
            let descriptor = self.text(number(rest, 2)?).unwrap_or_default();
            let mut code = &[][..];
            for _ in 0..number(rest, 2)? {
                let attribute = self.text(number(rest, 2)?);
                let length = number(rest, 4)?;
                let content = rest.split_off(..length)?;
                if attribute == Some("Code") {
                    let mut content = content.get(4..)?;
                    let length = number(&mut content, 4)?;
                    code = content.get(..length)?;
                }
            }
            members.push(Method { flags, name, descriptor, code });
        }
        Some(members)
    }

    /// Its own `public main(String[])`.
    pub fn main(&self) -> Option<Method<'a>> {
        self.methods()?.into_iter().find(|method| {
            method.name == "main"
                && method.descriptor.starts_with("([Ljava/lang/String;)")
                && method.flags & PUBLIC != 0
        })
    }

    /// What a method returns, if all that it does is to return one string.
    pub fn constant_result(&self, method: &str) -> Option<&'a str> {
        match *self.methods()?.iter().find(|found| found.name == method)?.code {
            [LDC, index, ARETURN, ..] => self.text(index.into()),
            [LDC_W, high, low, ARETURN, ..] => self.text(u16::from_be_bytes([high, low]).into()),
            _ => None,
        }
    }
}
