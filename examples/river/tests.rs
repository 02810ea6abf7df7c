use super::*;

fn rivers(count: usize) -> Vec<River> {
    read(&generate::river(count, 1).unwrap().train, true).unwrap()
}

#[test]
fn approaches_rank_as_in_the_write_up() {
    let rivers = rivers(600);
    let approaches = [&RULES[..], &ON_THE_SPLIT[..3], &MODELS].concat();
    let split = Split::hold_out(rivers.len(), 0.5, 0).unwrap();
    let scores = compare("MAE", &approaches, &rivers, &[split]).unwrap();
    let simple = ["overall mean", "last value", "Holt-Winters", "m12", "line", "ridge"];
    assert!(scores.improve_in_order(&simple), "{scores}");
    // The tree models are within 4% of each other in the write-up.
    for (name, _) in &MODELS[1..] {
        assert!(scores.improve_in_order(&["ridge", name]), "{scores}");
        assert!(scores["the write-up's average"] < 1.04 * scores[name], "{scores}");
    }
}

#[test]
fn a_straight_line_has_its_47_features() {
    let line = River { flow: (1..=50).map(f64::from).collect(), target: f64::NAN };
    let row = features::table(&[line], features::ALL).unwrap().into_raw_vec_and_offset().0;
    let as_they_are = [1.0, 1.0, 1.0, 50.0, 44.5, 1.0, 1.0, 212.5_f64.sqrt(), 0.0];
    let less_m12 = [-19.0, -25.0, -25.0, 5.5, 4.5, 3.0, 12.0, 12.0, -43.5, 5.5, -17.5];
    assert_eq!(row.len(), 47);
    approx::assert_abs_diff_eq!(
        row[..20],
        [&as_they_are[..], &less_m12].concat()[..],
        epsilon = 1e-9
    );
}

#[test]
fn the_improved_method_never_reads_an_asked_target() {
    let rivers = rivers(12);
    let (known, asked) = rivers.split_at(8);
    let hidden: Vec<River> =
        asked.iter().map(|river| River { target: -1.0, ..river.clone() }).collect();
    assert_eq!(
        approaches::improved(known, asked).unwrap(),
        approaches::improved(known, &hidden).unwrap()
    );
}
