//! The error bounds that docs/determinism.md states, against `f64`; and PCG32 against its reference's outputs.

use skyloom_netcode::fixed::{Fixed, Vec2, Vec3};
use skyloom_netcode::rng::Rng;

const SAMPLES: usize = 200_000;

/// A number of at most `bits` bits and a sign, with every size as likely as any other.
fn any(rng: &mut Rng, bits: i64) -> Fixed {
    let most = i64::MAX >> (63 - rng.range(1, bits));
    Fixed(rng.range(-most, most))
}

/// In steps of 1/65536.
fn error(got: Fixed, exact: f64) -> f64 {
    got.0 as f64 - exact * 65536.0
}

#[test]
fn products_quotients_and_roots_round_towards_zero() {
    let mut rng = Rng::new(1, 0);
    for _ in 0..SAMPLES {
        let (a, b) = (any(&mut rng, 26), any(&mut rng, 26));
        let (x, y) = (a.to_f64(), b.to_f64());
        let quotient = (b != Fixed::ZERO).then(|| (a / b, x / y));
        for (got, exact) in [(a * b, x * y), (a.abs().sqrt(), x.abs().sqrt())].into_iter().chain(quotient) {
            assert_eq!(got.0, (exact * 65536.0).trunc() as i64, "{a} {b}");
        }
        assert_eq!((a.floor(), a.round()), (x.floor() as i64, x.round() as i64));
    }
}

#[test]
fn sines_and_cosines_are_within_their_bounds() {
    let mut rng = Rng::new(2, 0);
    let every_angle = (-Fixed::TAU.0..=Fixed::TAU.0).map(Fixed);
    for angle in every_angle.chain((0..SAMPLES).map(|_| any(&mut rng, 47))) {
        let bound = if angle.abs() < Fixed::from_int(1 << 24) { 0.51 } else { 0.6 };
        assert!(error(angle.sin(), angle.to_f64().sin()).abs() < bound, "sin {angle}");
        assert!(error(angle.cos(), angle.to_f64().cos()).abs() < bound, "cos {angle}");
        assert_eq!(((-angle).sin(), (-angle).cos()), (-angle.sin(), angle.cos()));
    }
}

#[test]
fn arctangents_are_within_their_bound() {
    let mut rng = Rng::new(3, 0);
    let every_slope = (0..=1 << 18).map(|rise| (Fixed(rise), Fixed(1 << 18)));
    for (y, x) in every_slope.chain((0..SAMPLES).map(|_| (any(&mut rng, 63), any(&mut rng, 63)))) {
        assert!(error(y.atan2(x), y.to_f64().atan2(x.to_f64())).abs() < 0.51, "atan2 {y} {x}");
        assert!(y.atan2(x).abs() <= Fixed::PI);
    }
}

#[test]
fn vectors_are_within_their_bounds() {
    let mut rng = Rng::new(4, 0);
    for _ in 0..SAMPLES {
        let bits = rng.range(1, 62);
        let v = Vec3::new(any(&mut rng, bits), any(&mut rng, bits), any(&mut rng, bits));
        let [x, y, z] = [v.x, v.y, v.z].map(Fixed::to_f64);
        let length = (x * x + y * y + z * z).sqrt();
        let bound = if bits <= 54 { 1.0 } else { 3000.0 } + length * 65536.0 * 1e-15;
        assert!(error(v.length(), length).abs() < bound, "{v:?}");
        let unit = v.normalize();
        for (got, exact) in [(unit.x, x), (unit.y, y), (unit.z, z)] {
            assert!(error(got, if length > 0.0 { exact / length } else { 0.0 }).abs() < 1.02, "{v:?}");
        }

        let angle = any(&mut rng, 40);
        let (turned, (sin, cos)) = (Vec2::new(v.x, v.y).rotate(angle), angle.to_f64().sin_cos());
        for (got, exact) in [(turned.x, x * cos - y * sin), (turned.y, x * sin + y * cos)] {
            assert!(error(got, exact).abs() < 2.0 + 0.51 * (x.abs() + y.abs()), "{v:?} {angle}");
        }
    }
}

#[test]
fn text_gives_the_nearest_number_and_round_trips() {
    let mut rng = Rng::new(5, 0);
    for number in (-65536..=65536).map(Fixed).chain((0..SAMPLES).map(|_| any(&mut rng, 63))) {
        assert_eq!(number.to_string().parse(), Ok(number));
    }
    for _ in 0..SAMPLES {
        let text = format!("{}.{:07}", rng.range(-999, 999), rng.range(0, 9_999_999));
        assert!(error(text.parse().unwrap(), text.parse().unwrap()).abs() <= 0.5, "{text}");
    }
}

/// The first round of the reference's demonstration program.
#[test]
fn pcg32_gives_the_published_outputs() {
    let mut rng = Rng::new(42, 54);
    assert_eq!(
        [(); 6].map(|()| rng.next_u32()),
        [0xa15c02b7, 0x7b47f409, 0xba1d3330, 0x83d2f293, 0xbfa4784b, 0xcbed606e]
    );
    let coins: String = (0..65).map(|_| if rng.range(0, 1) == 1 { 'H' } else { 'T' }).collect();
    assert_eq!(coins, "HHTTTHTHHHTHTTTHHHHHTTTHHHTHTHTHTTHTTTHHHHHHTTTTHHTTTTTHTTTTTTTHT");
    let rolls: String = (0..33).map(|_| rng.range(1, 6).to_string()).collect();
    assert_eq!(rolls, "341122324324335231315141564662633");
    let suits = |rank| "hcds".chars().map(move |suit| format!("{rank}{suit}"));
    let mut deck: Vec<_> = "A23456789TJQK".chars().flat_map(suits).collect();
    rng.shuffle(&mut deck);
    assert_eq!(deck[..12].join(" "), "Qd Ks 6d 3s 3d 4c 3h Td Kc 5c Jh Kd");
}

/// A plain remainder would put half of the draws in the lowest third of these ranges.
#[test]
fn ranges_are_unbiased() {
    let mut rng = Rng::new(6, 0);
    for (low, third) in [(0, 1_i64 << 30), (i64::MIN, 1 << 62)] {
        let high = low + third + third + (third - 1);
        let lowest = (0..30_000).filter(|_| rng.range(low, high) < low + third).count();
        assert!((9600..10_400).contains(&lowest), "{lowest}");
    }
}

#[test]
fn a_generator_of_zeros_still_draws() {
    let mut rng = Rng { state: 0, increment: 0 };
    assert!((0..10).any(|_| rng.next_u32() != 0));
}
