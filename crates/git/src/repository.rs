//! Fetches commits into a repository that lives in a scratch folder.
//!
//! No repository is kept, so none can be left locked or half-written by a process that was killed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::program::MAX_OUTPUT_BYTES;
use crate::tree::MAX_BYTES;
use crate::{Blob, Failure, Git, Reference, Tree};

const GIT_DIR: &str = "--git-dir=repository";

/// Files are written as they were committed, and no filter program runs.
const ATTRIBUTES: &str = "* -filter -text -ident -working-tree-encoding\n";

const SHA256_DIGITS: usize = 64;

/// What the remote says of a reference, which is far cheaper to ask for than its files.
pub struct Advertisement {
    /// The output of `git ls-remote`, which changes when the reference moves.
    pub text: String,
    uses_sha256: bool,
}

impl Git<'_> {
    /// Asks the remote where a reference points.
    pub fn ask(&self, reference: &Reference) -> Result<Advertisement, Failure> {
        let list = |name| self.run(&["ls-remote", "--", self.remote.url(), name]);
        let text = list(reference.as_str())?;
        let sample = if text.is_empty() { list("HEAD")? } else { text.clone() };
        Ok(Advertisement { text, uses_sha256: sample.find('\t') == Some(SHA256_DIGITS) })
    }

    /// Lists the names of the remote's branches and tags.
    pub fn branches_and_tags(&self) -> Result<Vec<String>, Failure> {
        let text = self.run(&["ls-remote", "--heads", "--tags", "--refs", "--", self.remote.url()])?;
        Ok(text.lines().filter_map(|line| line.splitn(3, '/').nth(2)).map(Into::into).collect())
    }
}

/// The commits that have been fetched into a [`Git`]'s scratch folder.
pub struct Repository<'a> {
    git: &'a Git<'a>,
}

impl<'a> Repository<'a> {
    /// Fetches a reference, and also returns the id of its commit.
    pub fn fetch(
        git: &'a Git<'a>,
        reference: &Reference,
        advertisement: &Advertisement,
    ) -> Result<(Self, String), Failure> {
        let repository = Self::create(git, advertisement.uses_sha256)?;
        let name = reference.as_str();
        let fetched = match repository.download(&["--depth=1"], &[name]) {
            Ok(()) => "FETCH_HEAD",
            Err(Failure::Refused(_)) if advertisement.text.is_empty() && reference.may_be_commit() => {
                repository.download_everything()?;
                name
            }
            // A plain web server cannot cut the history short.
            Err(Failure::Refused(_)) if !advertisement.text.is_empty() => {
                repository.download(&[], &[name])?;
                "FETCH_HEAD"
            }
            Err(failure) => return Err(failure),
        };
        let commit = repository.resolve(fetched, "commit", name)?;
        Ok((repository, commit))
    }

    /// Fetches commits, by their whole ids, in one request. One that is gone fails when it is read.
    pub fn fetch_commits(git: &'a Git<'a>, commits: &[&str]) -> Result<Self, Failure> {
        let repository = Self::create(git, commits.iter().any(|id| id.len() == SHA256_DIGITS))?;
        match repository.download(&["--depth=1"], commits) {
            Err(Failure::Refused(_)) => repository.download_everything()?,
            outcome => outcome?,
        }
        Ok(repository)
    }

    /// Writes a fetched commit's files into a new folder, whose path must be absolute.
    pub fn check_out(&self, commit: &str, folder: &Path) -> Result<Tree, Failure> {
        let tree = self.tree(commit)?;
        fs::create_dir_all(folder)?;
        let mut work_tree = OsString::from("--work-tree=");
        work_tree.push(folder);
        let rest = [GIT_DIR, "read-tree", "--reset", "-u", "--no-sparse-checkout", &tree.ids[""]];
        self.git.run(&[&[work_tree][..], &rest.map(OsString::from)].concat())?;
        Ok(tree)
    }

    /// Returns the files below each of these folders of a fetched commit, whose root is `.`.
    ///
    /// It writes none of them, which takes far less time than a checkout that is then removed.
    pub fn read_folders(&self, commit: &str, folders: &[&str]) -> Result<Vec<Vec<Blob>>, Failure> {
        let (tree, mut ids, mut all) = (self.tree(commit)?, String::new(), Vec::new());
        for folder in folders {
            let prefix = if *folder == "." { String::new() } else { format!("{folder}/") };
            let mut blobs = Vec::new();
            for (path, &mode) in tree.modes.range(prefix.clone()..) {
                let Some(below) = path.strip_prefix(&prefix) else { break };
                ids.extend([tree.ids[path].as_str(), "\n"]);
                blobs.push(Blob { path: below.into(), mode, bytes: Vec::new() });
            }
            if ids.len() as u64 > MAX_OUTPUT_BYTES {
                return Err(Failure::TooLarge("too many files are asked of one commit".into()));
            }
            all.push(blobs);
        }
        let list = self.git.scratch.join("ids");
        fs::write(&list, ids)?;
        let arguments = [GIT_DIR, "cat-file", "--buffer", "--batch=%(objectsize)"];
        let printed =
            self.git.run_to_file(&arguments, File::open(list)?.into(), MAX_BYTES + MAX_OUTPUT_BYTES)?;
        let mut printed = BufReader::new(File::open(printed)?);
        for blob in all.iter_mut().flatten() {
            let mut line = String::new();
            printed.read_line(&mut line)?;
            let size = line
                .trim()
                .parse()
                .map_err(|_| Failure::Refused(format!("{} was not fetched", blob.path)))?;
            printed.by_ref().take(size).read_to_end(&mut blob.bytes)?;
            printed.skip_until(b'\n')?;
        }
        Ok(all)
    }

    fn tree(&self, commit: &str) -> Result<Tree, Failure> {
        let root_id = self.resolve(commit, "tree", commit)?;
        let listing = self.git.run(&[GIT_DIR, "ls-tree", "-r", "-t", "-l", "-z", &root_id])?;
        Tree::parse(&root_id, &listing).map_err(Failure::TooLarge)
    }

    fn create(git: &'a Git<'a>, uses_sha256: bool) -> Result<Self, Failure> {
        let format = if uses_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
        git.run(&["init", "--quiet", "--bare", "--template=", format, "repository"])?;
        let info = git.scratch.join("repository").join("info");
        fs::create_dir_all(&info)?;
        fs::write(info.join("attributes"), ATTRIBUTES)?;
        Ok(Self { git })
    }

    fn download(&self, options: &[&str], wanted: &[&str]) -> Result<(), Failure> {
        let fetch = [GIT_DIR, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        self.git.run(&[&fetch[..], options, &["--", self.git.remote.url()], wanted].concat()).map(drop)
    }

    /// No server knows a shortened id, and some give out only what a branch or tag names.
    fn download_everything(&self) -> Result<(), Failure> {
        self.download(&["--update-shallow"], &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])
    }

    fn resolve(&self, revision: &str, kind: &str, shown: &str) -> Result<String, Failure> {
        match self.git.run(&[GIT_DIR, "rev-parse", "--verify", &format!("{revision}^{{{kind}}}")]) {
            Ok(id) => Ok(id.trim().to_owned()),
            Err(Failure::Refused(_)) => Err(Failure::Refused(format!("{shown} names no commit"))),
            Err(failure) => Err(failure),
        }
    }
}
