use lagwise_regress::{Average, Linear, Predictor, Regressor, Table, Targets};
use ndarray::array;

use crate::{assert_close, fit, reload};

#[test]
fn nested_members_count_by_their_weights() {
    // On two rows, these ridges leave 1, 1/2 and 1/4 of the slope.
    let [whole, half, quarter] = [0.0, 2.0, 6.0].map(Linear::ridge);
    let average = Average::new(Average::new(whole, half), quarter).weight(0.8);
    assert_eq!(reload(&average), average);
    let model = reload(&fit(average, &array![[-1.0], [1.0]], &[-100.0, 100.0]));
    assert_close(&model.predict(&array![[1.0]]).unwrap(), &[65.0], 1e-9);
    assert_close(&model.importance().unwrap(), &[1.0], 1e-12);
}

#[test]
fn a_weight_over_one_is_refused() {
    let average = Average::<Linear, Linear>::default().weight(1.5);
    let error = average.fit(Table::new(&array![[1.0]]), &Targets::new(&[1.0])).unwrap_err();
    assert_eq!(error.to_string(), "`weight` is 1.5, but must be from 0 to 1");
}
