//! Discarding drafts, which ends all writing in a process and so needs one of its own.

use lagwise_io::{discard_drafts, write_output};

#[test]
fn discarded_drafts_leave_only_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    let files = || std::fs::read_dir(folder.path()).unwrap().count();
    write_output(&path, |file| file.write_all(b"first")).unwrap();
    let stopped = write_output(&path, |file| {
        assert_eq!(files(), 2);
        discard_drafts();
        assert_eq!(files(), 1);
        file.write_all(b"second")
    });
    assert!(stopped.is_err() && write_output(&path, |_| Ok(())).is_err());
    assert_eq!((files(), std::fs::read(&path).unwrap()), (1, b"first".into()));
}
