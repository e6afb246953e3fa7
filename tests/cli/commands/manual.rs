//! `vici completions` and `vici man`.

use crate::support::Scratch;

#[test]
fn completions_and_the_manual_page_cover_the_subcommands() {
    let dir = Scratch::new();
    assert!(dir.ok("source <(vici completions bash) && complete -p vici").contains("_vici"));
    assert!(dir.ok("vici completions fish").contains("time-limit"));
    let page = dir.ok("vici man");
    assert!(
        page.contains(".TH vici 1")
            && page.contains(".SH \"VICI JUDGE TEST\"")
            && page.contains("time\\-limit")
    );
}
