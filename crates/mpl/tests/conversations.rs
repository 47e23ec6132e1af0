//! `remember`, `recall` and the directions of binds, in the checker, the formatter and an editor.

use wireloom_mpl::editor::Analysis;
use wireloom_mpl::format::format;
use wireloom_mpl::{Source, compile};

const ASKS: &str = "packet ask { id: byte; remember(asked[id] = 1); remember(last = id); }";

fn source(text: &str) -> Source {
    Source::new("spec.mpl", text.to_owned())
}

fn messages(spec: &str) -> String {
    compile(vec![source(&format!("{ASKS} {spec}"))], |_, _| Err(String::new())).render(false)
}

#[test]
fn the_new_words_still_name_fields() {
    let spec = "packet p(int recall, int peer recall(last)) {
        remember: byte; own: byte[remember + recall]; to_server: array(peer) { agreed: byte; }
        remember(recall = remember);
    }";
    assert_eq!(messages(spec), "");
}

#[test]
fn each_misuse_is_explained() {
    for (spec, expected) in [
        ("packet p(int a recall(lats)) { b: byte; }", "did you mean `last`?"),
        ("packet p(int a recall(asked)) { b: byte; }", "both with a key and without"),
        ("packet p { b: byte; remember(last[b] = 1); }", "both with a key and without"),
        ("packet p(int a recall(pear.last)) { b: byte; }", "did you mean `peer`?"),
        ("packet p(int a recall(asked[c])) { b: byte; }", "there is no field `c`"),
        ("packet p(int a recall(asked[b + 1])) { b: byte; }", "E0041"),
        ("packet p(int a recall(asked[b])) { b: int8; }", "E0041"),
        ("packet p(int a recall(asked[a])) { b: byte; }", "E0041"),
        ("packet p(int a recall(asked[c])) { b: byte[a]; c: byte; }", "E0041"),
        ("packet p(bool a recall(asked[b])) byte_order(a ? big : little) { b: uint16; }", "E0041"),
        ("packet p(int a default(1)) { b: byte; }", "only a parameter with `recall`"),
        ("packet p(int a recall(last) default(b)) { b: byte; }", "must be a constant"),
        ("packet p(int a recall(last) recall(last)) { b: byte; }", "given twice"),
        ("packet p(int a recal(last)) { b: byte; }", "did you mean `recall`?"),
        ("packet p(int a recall(last), int b, int c, int d, int e) { f: byte; }", "at most 4"),
        ("packet p { b: cstring; remember(last = b); }", "found a string"),
        ("packet p { b: byte; remember(b); }", "remember(name = value)"),
        ("packet p { remember(last = b); b: byte; }", "needed before it has been read"),
        ("packet p(int a recall(last), int b) { c: byte; } bind udp_port[1] -> p;", "takes 2"),
        ("bind udp_port[1] -> ask to_server to_client;", "one direction"),
        ("bind udp_port[1] -> ask to_sever;", "did you mean `to_server`?"),
        ("bind udp.data -> ask to_server;", "on a table's entry"),
    ] {
        assert!(messages(spec).contains(expected), "{spec}\n{}", messages(spec));
    }
}

#[test]
fn they_are_formatted() {
    let before = "packet p(int a recall ( peer . m [ b ] )default(-1)){b:byte;remember ( m [b]=b==1 );}\n\
                  bind udp_port[1]->p  to_client;";
    let after = "packet p(int a recall(peer.m[b]) default(-1)) {\n    b: byte;\n    \
                 remember(m[b] = b == 1);\n}\n\nbind udp_port[1] -> p to_client;\n";
    assert_eq!(format(&source(before)).unwrap(), after);
}

#[test]
fn an_editor_offers_them() {
    for (marked, expected) in [
        ("packet p(int a $) { b: byte; }", "recall"),
        ("packet p(int a recall($)) { b: byte; }", "asked"),
        ("packet p(int a recall($)) { b: byte; }", "agreed"),
        ("packet p(int a recall(peer.$)) { b: byte; }", "last"),
        ("packet p { b: byte; $ }", "remember"),
        ("packet p { b: byte; remember(last = $); }", "b"),
        ("bind udp_port[1] -> ask $", "to_server"),
    ] {
        let text = format!("{ASKS} {marked}");
        let analysis = Analysis::new(source(&text.replace('$', "")), |_, _| Err(String::new()));
        let offers = analysis.completions(text.find('$').unwrap());
        assert!(offers.iter().any(|it| it.name == expected), "{marked}: {offers:?}");
    }
}
