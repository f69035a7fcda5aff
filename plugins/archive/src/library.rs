//! The archive source as a shared library.

skillrack_sdk::export_source!(skillrack_source_archive::ArchiveSource);
