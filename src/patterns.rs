//! Lists of patterns such as `game/?.lua;lib/?/init.lua`, from a name to a path and back.

use std::os::unix::ffi::OsStringExt;

use skyloom_lua::as_path;
use walkdir::WalkDir;

const MAX_ENTRIES: usize = 200_000;
const MAX_DEPTH: usize = 32;

pub fn split(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b';').filter(|pattern| !pattern.is_empty())
}

pub fn fill(pattern: &[u8], name: &[u8]) -> Vec<u8> {
    pattern.split(|&byte| byte == b'?').collect::<Vec<_>>().join(name)
}

/// The pattern's folder, with its slash, and its last part.
pub fn split_folder(pattern: &[u8]) -> (&[u8], &[u8]) {
    pattern.split_at(pattern.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1))
}

/// Every name for which the pattern gives a file. The error tells that there were too many to look at.
pub fn names(pattern: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let Some(mark) = pattern.iter().position(|&byte| byte == b'?') else { return Ok(Vec::new()) };
    let (folder, start) = split_folder(&pattern[..mark]);
    let marks = pattern.iter().filter(|&&byte| byte == b'?').count();
    let name_in = |file: Vec<u8>| {
        let length = (folder.len() + file.len()).checked_sub(pattern.len() - marks)? / marks;
        let name = file.get(start.len()..start.len() + length)?;
        (length > 0 && fill(&pattern[folder.len()..], name) == file).then(|| name.to_vec())
    };
    Ok(files_under(folder)?.into_iter().filter_map(name_in).collect())
}

/// The paths from `folder` of the files in it and below, but for hidden ones. An empty name is the working directory.
pub fn files_under(folder: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let root = as_path(if folder.is_empty() { b"." } else { folder });
    let walk = WalkDir::new(root).follow_links(true).min_depth(1).max_depth(MAX_DEPTH).sort_by_file_name();
    let mut entries = walk.into_iter().filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    // What cannot be listed, such as a link in a circle, a service cannot find a file in either.
    let files = entries.by_ref().take(MAX_ENTRIES).flatten().filter(|entry| entry.file_type().is_file());
    let files =
        files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned().into_os_string().into_vec()));
    let files = files.collect();
    match entries.next() {
        None => Ok(files),
        Some(_) => {
            Err(format!("{} holds over {MAX_ENTRIES} files, so only those asked for by name are read", root.display()))
        }
    }
}
