//! Converts between the plain types and the ABI's.
//!
//! Buffers move. A linked source's reach the host untouched; a loaded one's are copied once, on
//! arrival, because the library may have another allocator.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use abi_stable::std_types::{ROption, RString, RVec};
use skillrack_abi::{self as abi, Extra};

use crate::{
    Context, Description, Document, Entry, Error, ErrorKind, FileInfo, Kind, Problem, Severity, Sidecar,
    Watch,
};

/// A type with a twin in the ABI.
pub trait Wire {
    /// The twin.
    type Abi;

    /// Converts to the twin.
    fn into_abi(self) -> Self::Abi;

    /// Converts from the twin.
    fn from_abi(value: Self::Abi) -> Self;
}

/// Reads an entry's kind, unless it is from a later version.
pub fn kind(number: u32) -> Option<Kind> {
    match number {
        abi::kind::SKILL => Some(Kind::Skill),
        abi::kind::COMMAND => Some(Kind::Command),
        _ => None,
    }
}

/// Reads a problem's severity.
pub fn severity(number: u32) -> Severity {
    match number {
        abi::severity::ERROR => Severity::Error,
        abi::severity::HINT => Severity::Hint,
        _ => Severity::Warning,
    }
}

/// Reads the status of a failed call.
pub fn error_kind(status: u32) -> ErrorKind {
    match status {
        abi::status::NOT_FOUND => ErrorKind::NotFound,
        abi::status::STALE => ErrorKind::Stale,
        abi::status::UNAVAILABLE => ErrorKind::Unavailable,
        abi::status::DENIED => ErrorKind::Denied,
        abi::status::TOO_LARGE => ErrorKind::TooLarge,
        _ => ErrorKind::Failed,
    }
}

impl Wire for String {
    type Abi = RString;

    fn into_abi(self) -> RString {
        self.into()
    }

    fn from_abi(text: RString) -> Self {
        text.into()
    }
}

#[cfg(unix)]
impl Wire for PathBuf {
    type Abi = abi::Path;

    fn into_abi(self) -> abi::Path {
        std::os::unix::ffi::OsStringExt::into_vec(self.into_os_string()).into()
    }

    fn from_abi(path: abi::Path) -> Self {
        <OsString as std::os::unix::ffi::OsStringExt>::from_vec(path.into()).into()
    }
}

#[cfg(windows)]
impl Wire for PathBuf {
    type Abi = abi::Path;

    fn into_abi(self) -> abi::Path {
        std::os::windows::ffi::OsStrExt::encode_wide(self.as_os_str()).flat_map(u16::to_le_bytes).collect()
    }

    fn from_abi(path: abi::Path) -> Self {
        let units: Vec<u16> = path.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        <OsString as std::os::windows::ffi::OsStringExt>::from_wide(&units).into()
    }
}

impl<T: Wire> Wire for Option<T> {
    type Abi = ROption<T::Abi>;

    fn into_abi(self) -> Self::Abi {
        self.map(T::into_abi).into()
    }

    fn from_abi(value: Self::Abi) -> Self {
        value.into_option().map(T::from_abi)
    }
}

impl<T: Wire> Wire for Vec<T> {
    type Abi = RVec<T::Abi>;

    fn into_abi(self) -> Self::Abi {
        self.into_iter().map(T::into_abi).collect::<Vec<_>>().into()
    }

    fn from_abi(values: Self::Abi) -> Self {
        values.into_iter().map(T::from_abi).collect()
    }
}

impl Wire for (String, String) {
    type Abi = abi::Field;

    fn into_abi(self) -> abi::Field {
        abi::Field { name: self.0.into(), value: self.1.into_bytes().into() }
    }

    fn from_abi(field: abi::Field) -> Self {
        (field.name.into(), String::from_utf8_lossy(&field.value).into_owned())
    }
}

impl Wire for Description {
    type Abi = abi::Description;

    fn into_abi(self) -> abi::Description {
        let Self { id, version, requires_host, nested } = self;
        let requires_host = requires_host.into();
        abi::Description {
            id: id.into(),
            version: version.into(),
            requires_host,
            nested,
            extra: Extra::new(),
        }
    }

    fn from_abi(abi::Description { id, version, requires_host, nested, .. }: abi::Description) -> Self {
        Self { id: id.into(), version: version.into(), requires_host: requires_host.into(), nested }
    }
}

impl Wire for Context {
    type Abi = abi::OpenRequest;

    fn into_abi(self) -> abi::OpenRequest {
        abi::OpenRequest {
            options: self.options_json().into(),
            working_dir: self.working_dir().map(Path::to_owned).into_abi(),
            cache_dir: self.cache_dir().map(Path::to_owned).into_abi(),
            extra: Extra::new(),
        }
    }

    fn from_abi(request: abi::OpenRequest) -> Self {
        let mut context = Self::new(request.options);
        if let Some(folder) = Option::<PathBuf>::from_abi(request.working_dir) {
            context = context.with_working_dir(folder);
        }
        if let Some(folder) = Option::<PathBuf>::from_abi(request.cache_dir) {
            context = context.with_cache_dir(folder);
        }
        context
    }
}

impl Wire for Entry {
    type Abi = abi::Entry;

    fn into_abi(self) -> abi::Entry {
        abi::Entry {
            key: self.key.into(),
            name: self.name.into(),
            namespace: self.namespace.into_abi(),
            kind: match self.kind {
                Kind::Skill => abi::kind::SKILL,
                Kind::Command => abi::kind::COMMAND,
            },
            order: self.order,
            revision: self.revision.into(),
            volatile: self.volatile,
            path: self.path.into_abi(),
            real_path: self.real_path.into_abi(),
            folder: self.folder.into_abi(),
            origin: self.origin.into_abi(),
            variables: self.variables.into_abi(),
            head: self.head.into(),
            complete: self.complete,
            extra: self.sidecar.map(|sidecar| sidecar_to_extra(&sidecar)).unwrap_or_default(),
        }
    }

    /// The caller has set aside entries of an unknown [`kind`].
    fn from_abi(entry: abi::Entry) -> Self {
        Self {
            key: entry.key.into(),
            name: entry.name.into(),
            namespace: Wire::from_abi(entry.namespace),
            kind: kind(entry.kind).unwrap_or_default(),
            order: entry.order,
            revision: entry.revision.into(),
            volatile: entry.volatile,
            path: Wire::from_abi(entry.path),
            real_path: Wire::from_abi(entry.real_path),
            folder: Wire::from_abi(entry.folder),
            origin: Wire::from_abi(entry.origin),
            variables: Wire::from_abi(entry.variables),
            head: entry.head.into(),
            complete: entry.complete,
            sidecar: sidecar_of_extra(&entry.extra),
        }
    }
}

const SIDECAR_FIELDS: [&str; 3] = ["description", "argument_hint", "openai_yaml"];
const PROBLEM_FIELDS: [&str; 2] = ["namespace", "skill"];

fn sidecar_to_extra(Sidecar { description, argument_hint, openai_yaml }: &Sidecar) -> Extra {
    write_extra(SIDECAR_FIELDS, [description, argument_hint, openai_yaml].map(Option::as_deref))
}

fn sidecar_of_extra(extra: &Extra) -> Option<Box<Sidecar>> {
    let [description, argument_hint, openai_yaml] = read_extra(SIDECAR_FIELDS, extra);
    let sidecar = Sidecar { description, argument_hint, openai_yaml };
    (sidecar != Sidecar::default()).then(|| Box::new(sidecar))
}

fn write_extra<const N: usize>(names: [&str; N], values: [Option<&str>; N]) -> Extra {
    let fields = names.into_iter().zip(values);
    fields.filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()).into_abi())).collect()
}

fn read_extra<const N: usize>(names: [&str; N], extra: &Extra) -> [Option<String>; N] {
    names.map(|name| {
        let field = extra.iter().find(|field| field.name.as_str() == name)?;
        Some(String::from_utf8_lossy(&field.value).into_owned())
    })
}

impl Wire for Document {
    type Abi = abi::Document;

    fn into_abi(self) -> abi::Document {
        abi::Document { bytes: self.bytes.into(), revision: self.revision.into(), extra: Extra::new() }
    }

    fn from_abi(document: abi::Document) -> Self {
        Self { bytes: document.bytes.into(), revision: document.revision.into() }
    }
}

impl Wire for FileInfo {
    type Abi = abi::FileInfo;

    fn into_abi(self) -> abi::FileInfo {
        let Self { path, size, executable } = self;
        abi::FileInfo { path: path.into(), size, executable, extra: Extra::new() }
    }

    fn from_abi(abi::FileInfo { path, size, executable, .. }: abi::FileInfo) -> Self {
        Self { path: path.into(), size, executable }
    }
}

impl Wire for Watch {
    type Abi = abi::Watch;

    fn into_abi(self) -> abi::Watch {
        let (path, folder) = match self {
            Self::File(path) => (path, false),
            Self::Folder(path) => (path, true),
        };
        abi::Watch { path: path.into_abi(), folder, extra: Extra::new() }
    }

    fn from_abi(watch: abi::Watch) -> Self {
        let path = PathBuf::from_abi(watch.path);
        if watch.folder { Self::Folder(path) } else { Self::File(path) }
    }
}

impl Wire for Problem {
    type Abi = abi::Problem;

    fn into_abi(self) -> abi::Problem {
        let extra = write_extra(PROBLEM_FIELDS, [self.namespace(), self.skill()]);
        abi::Problem {
            code: self.code.into(),
            severity: match self.severity {
                Severity::Error => abi::severity::ERROR,
                Severity::Warning => abi::severity::WARNING,
                Severity::Hint => abi::severity::HINT,
            },
            message: self.message.into(),
            path: self.path.into_abi(),
            line: self.line.unwrap_or(0),
            hint: self.hint.into_abi(),
            extra,
        }
    }

    fn from_abi(problem: abi::Problem) -> Self {
        let mut plain = Self::new(severity(problem.severity), problem.code, problem.message);
        plain.path = Wire::from_abi(problem.path);
        plain.line = (problem.line > 0).then_some(problem.line);
        plain.hint = Wire::from_abi(problem.hint);
        let [namespace, skill] = read_extra(PROBLEM_FIELDS, &problem.extra);
        if let Some(namespace) = namespace {
            plain = plain.about_namespace(namespace);
        }
        if let Some(skill) = skill {
            plain = plain.about_skill(skill);
        }
        plain
    }
}

impl Wire for Error {
    type Abi = abi::Error;

    fn into_abi(self) -> abi::Error {
        let status = match self.kind() {
            ErrorKind::NotFound => abi::status::NOT_FOUND,
            ErrorKind::Stale => abi::status::STALE,
            ErrorKind::Unavailable => abi::status::UNAVAILABLE,
            ErrorKind::Denied => abi::status::DENIED,
            ErrorKind::TooLarge => abi::status::TOO_LARGE,
            ErrorKind::Failed => abi::status::FAILED,
        };
        abi::Error { status, message: self.to_string().into(), extra: Extra::new() }
    }

    fn from_abi(error: abi::Error) -> Self {
        Self::new(error_kind(error.status), error.message)
    }
}
