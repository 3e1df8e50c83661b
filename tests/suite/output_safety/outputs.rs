//! Symlinks as outputs, and failures after the first output is complete.

use std::fs;

use terrafan::export::{Output, Transaction};

use super::{read_tree, write_file};
use crate::site::Site;

#[test]
fn save_all_restores_the_earlier_outputs_if_a_later_one_cannot_be_renamed() {
    let site = Site::new();
    write_file(&site, "keep.txt", "old");
    let outputs = ["keep.txt", "new.txt", "blocked"]
        .map(|name| Output::new(site.0.path().join(name), |out| out.write_all(b"new")).unwrap());
    fs::create_dir(site.0.path().join("blocked")).unwrap();
    assert!(Output::save_all(outputs).unwrap_err().to_string().contains("blocked"));
    assert_eq!(site.read("keep.txt"), b"old");
    assert_eq!(fs::read_dir(site.0.path()).unwrap().count(), 3);
}

#[test]
fn a_dropped_transaction_undoes_renames_and_removals() {
    let site = Site::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| {
        write_file(&site, name, name);
        site.0.path().join(name)
    });
    let change_files = || {
        let mut transaction = Transaction::default();
        transaction.rename(&a, &b).unwrap();
        transaction.remove(&c).unwrap();
        transaction
    };
    let tree_before = read_tree(site.0.path());
    drop(change_files());
    assert_eq!(read_tree(site.0.path()), tree_before);
    change_files().commit();
    assert_eq!((site.read("b"), read_tree(site.0.path()).len()), (b"a".to_vec(), 2));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::super::{SMALL_RENDER, assert_fails_cleanly, write_file};
    use crate::site::{Site, assert_refused};

    #[test]
    fn a_dangling_symlink_is_written_through_with_ordinary_permissions() {
        let site = Site::new();
        write_file(&site, "targets/reference", "");
        let get_mode =
            |name: &str| site.0.path().join(name).metadata().unwrap().permissions().mode();
        for (command, name) in [
            (&*format!("render dem.tif {SMALL_RENDER}"), "a.png"),
            ("bake dem.tif", "a.tfan"),
            ("generate --size 9x9", "a.tif"),
            ("mesh dem.tif --max-error-m 9", "a.ply"),
        ] {
            // Two links, of which the second is relative to another directory.
            symlink(format!("targets/{name}.link"), site.0.path().join(name)).unwrap();
            symlink(name, site.0.path().join(format!("targets/{name}.link"))).unwrap();
            site.run(&format!("{command} -o {name}"));
            assert!(site.0.path().join(name).is_symlink(), "{name}");
            assert_eq!(get_mode(&format!("targets/{name}")), get_mode("targets/reference"));
        }
    }

    #[test]
    fn a_symlink_to_another_output_or_to_nowhere_is_refused() {
        let site = Site::new();
        for (target, status, expected_text) in [
            ("a.png", 2, "another output"),
            ("link.json", 1, "symbolic links"),
            ("absent/a.json", 1, "link.json"),
        ] {
            symlink(target, site.0.path().join("link.json")).unwrap();
            assert_fails_cleanly(
                &site,
                "render dem.tif -o a.png --stats link.json",
                status,
                expected_text,
            );
            fs::remove_file(site.0.path().join("link.json")).unwrap();
        }
    }

    #[test]
    fn a_failure_of_the_last_output_keeps_the_others() {
        let site = Site::new();
        for name in ["keep.png", "keep.png.aux.xml", "keep.json"] {
            write_file(&site, name, "old");
        }
        let render = format!("render dem.tif -o keep.png --depth new.tif {SMALL_RENDER} --stats");
        assert_fails_cleanly(&site, &format!("{render} /dev/full"), 1, "No space");
        // The name is valid, but the temporary name that is derived from it is not.
        assert_fails_cleanly(&site, &format!("{render} {}", "a".repeat(255)), 1, "too long");

        let mut profile =
            site.command(&format!("profile dem.tif --frames 1 --trace keep.json {SMALL_RENDER}"));
        assert_refused(profile.stdout(File::create("/dev/full").unwrap()), 1, "standard output");
        assert_eq!(site.read("keep.json"), b"old");
    }

    #[test]
    fn a_symlink_to_standard_output_appends_to_its_redirection() {
        let site = Site::new();
        write_file(&site, "log", "old\n");
        symlink("/dev/stdout", site.0.path().join("link.ply")).unwrap();
        let log = File::options().append(true).open(site.0.path().join("log")).unwrap();
        let mut mesh = site.command("mesh dem.tif --max-error-m 9 -o link.ply");
        assert!(mesh.stdout(log).status().unwrap().success());
        assert!(site.read("log").starts_with(b"old\nply"));
    }
}
