//! Each rule of server-authoritative rollback.

use skyloom_netcode::rollback::{Confirmed, Options, Rollback};

/// The state lists each frame and input that made it.
type Session = Rollback<String, char>;

fn simulate(mut state: String, frame: u64, input: &char) -> String {
    state += &format!("{frame}{input}");
    state
}

/// The inputs are a, b, c and so on.
fn predicted(frames: usize, options: Options) -> Session {
    let mut session = Session::new(String::new(), simulate, options);
    for input in ('a'..='z').cycle().take(frames) {
        session.advance(input);
    }
    session
}

/// Rollbacks, the deepest, frames rerun, corrections and forced resets.
fn counts(session: &Session) -> [u64; 5] {
    let stats = session.stats();
    assert_eq!((stats.current_frame, stats.confirmed_frame), (session.frame(), session.confirmed_frame()));
    [stats.rollbacks, stats.max_rollback, stats.total_resim, stats.corrections, stats.forced_resets]
}

fn frames(session: &Session) -> [u64; 3] {
    [session.frame(), session.confirmed_frame(), session.prediction_gap()]
}

fn bounds(max_rollback: usize, snap_depth: usize) -> Options {
    let mut options = Options::default();
    (options.max_rollback, options.snap_depth) = (max_rollback, snap_depth);
    options
}

#[test]
fn the_first_frame_is_1_and_later_frames_leave_its_snapshot_alone() {
    let mut session = predicted(0, Options::default());
    assert_eq!(frames(&session), [0, 0, 0]);
    assert_eq!(session.advance('a'), (1, &"1a".to_owned()));
    assert_eq!(session.advance('b'), (2, &"1a2b".to_owned()));
    assert_eq!([0, 1, 3].map(|frame| session.snapshot_at(frame).map(String::as_str)), [Some(""), Some("1a"), None]);
    assert_eq!(frames(&session), [2, 0, 2]);
}

#[test]
fn a_right_prediction_reruns_nothing_however_far_back() {
    let mut session = predicted(20, Options::default());
    assert_eq!(session.confirm(2, "1a2b".into(), 'B'), Confirmed::Agreed);
    assert_eq!(session.inputs_at(2), Some(&'B'));
    assert_eq!((counts(&session), frames(&session)), ([0, 0, 0, 1, 0], [20, 2, 18]));
}

#[test]
fn a_frame_that_is_not_after_the_confirmed_one_is_ignored() {
    let mut session = predicted(3, Options::default());
    assert_eq!(session.confirm(0, "?".into(), '?'), Confirmed::Ignored);
    session.confirm(2, "1a2b".into(), 'b');
    assert_eq!([1, 2].map(|frame| session.confirm(frame, "?".into(), '?')), [Confirmed::Ignored; 2]);
    assert_eq!((session.state().as_str(), session.inputs_at(2)), ("1a2b3c", Some(&'b')));
    assert_eq!((counts(&session), frames(&session)), ([0, 0, 0, 1, 0], [3, 2, 1]));
}

#[test]
fn a_wrong_prediction_reruns_the_later_frames_with_their_inputs() {
    let mut session = predicted(4, Options::default());
    assert_eq!(session.confirm(1, "X".into(), 'x'), Confirmed::RolledBack { resimulated: 3 });
    assert_eq!((session.state().as_str(), session.inputs_at(1)), ("X2b3c4d", Some(&'x')));
    assert_eq!(session.confirm(2, "X2b".into(), 'b'), Confirmed::Agreed);
    assert_eq!(session.confirm(3, "Y".into(), 'y'), Confirmed::RolledBack { resimulated: 1 });
    assert_eq!(session.confirm(4, "Z".into(), 'z'), Confirmed::RolledBack { resimulated: 0 });
    assert_eq!((session.state().as_str(), counts(&session), frames(&session)), ("Z", [3, 3, 4, 1, 0], [4, 4, 0]));
}

#[test]
fn a_prediction_that_is_too_old_jumps_to_the_server() {
    let usual = Options::default();
    assert_eq!(predicted(9, usual).confirm(1, "X".into(), 'x'), Confirmed::RolledBack { resimulated: 8 });
    let (shallow, forgetful) = (bounds(1, usual.snap_depth), bounds(usual.max_rollback, 2));
    for mut session in [predicted(10, usual), predicted(3, shallow), predicted(3, forgetful)] {
        assert_eq!(session.confirm(1, "X".into(), 'x'), Confirmed::Reset);
        assert_eq!((counts(&session), frames(&session), session.snapshot_at(2)), ([0, 0, 0, 0, 1], [1, 1, 0], None));
        assert_eq!(session.advance('y'), (2, &"X2y".to_owned()));
    }
}

#[test]
fn a_frame_ahead_is_adopted() {
    let mut session = predicted(2, Options::default());
    assert_eq!(session.confirm(7, "X".into(), 'x'), Confirmed::Adopted);
    assert_eq!((counts(&session), frames(&session), session.snapshot_at(6)), ([0; 5], [7, 7, 0], None));
    assert_eq!(session.advance('y'), (8, &"X8y".to_owned()));
    session.confirm(u64::MAX, "X".into(), 'x');
    assert_eq!(session.advance('y').0, u64::MAX);
}

#[test]
fn history_is_bounded() {
    for (depth, options) in [(32, Options::default()), (1, bounds(8, 1))] {
        let session = predicted(100, options);
        assert!((0..=101).filter(|frame| session.snapshot_at(*frame).is_some()).eq(101 - depth..=100));
    }
}
