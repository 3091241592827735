//! Busy cores in front of granted cores, over the run. It reads the same without colour.

use crate::base::text::{ACCENT, DIM, width};
use crate::runs::Run;
use crate::runs::amount::Count;

const ROWS: usize = 4;
pub const EIGHTHS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const IDLE: char = '░';

/// A line with the key, then the chart, of which `margin` columns hold the scale. Nothing where the log cannot say.
pub fn chart(run: &Run, margin: usize, columns: usize) -> Option<String> {
    let start = run.application.start?;
    let duration = run.duration()?;
    let fraction = run.busy_fraction()?;
    let slices = columns - margin;
    let peak = run.executors.peak_cores;
    let [busy, granted] = [&run.busy, &run.granted].map(|timeline| {
        let eighths = |cores: f64| (cores / peak as f64 * (ROWS * 8) as f64).clamp(0.0, (ROWS * 8) as f64);
        // A little work must not look like none.
        let visible = |eighths: f64| if eighths > 0.05 { eighths.round().max(1.0) as usize } else { 0 };
        timeline.means(start, run.end, slices).into_iter().map(eighths).map(visible).collect::<Vec<_>>()
    });
    let label = margin - 2;
    let mut text = String::new();
    for row in (0..ROWS).rev() {
        let cells = busy.iter().zip(&granted).map(|(busy, granted)| match busy.saturating_sub(row * 8).min(8) {
            0 if *granted > row * 8 + 3 || row == 0 && *granted > 0 => IDLE,
            0 => ' ',
            eighths => EIGHTHS[eighths - 1],
        });
        let cells: Vec<_> = cells.collect();
        let styled = cells.chunk_by(|left, right| (*left == IDLE) == (*right == IDLE)).map(|stretch| {
            let style = if stretch[0] == IDLE { DIM } else { ACCENT };
            format!("{style}{}{style:#}", String::from_iter(stretch))
        });
        let (scale, axis) = if row == ROWS - 1 { (Count(peak).to_string(), '┤') } else { (String::new(), '│') };
        text += &format!("{scale:>label$} {DIM}{axis}{DIM:#}{}\n", String::from_iter(styled));
    }
    let middle = duration.scaled(0.5).to_string();
    let end = duration.to_string();
    let left = "─".repeat((slices / 2).saturating_sub(middle.len() / 2 + 1));
    let right = "─".repeat(slices.saturating_sub(width(&left) + middle.len() + end.len() + 3));
    text += &format!("{:>label$} {DIM}└{left}{DIM:#} {middle} {DIM}{right}{DIM:#} {end}\n", 0);
    let key = format!("{ACCENT}█{ACCENT:#} busy, {fraction} of the time   {DIM}{IDLE}{DIM:#} granted but idle\n");
    Some(key + &text)
}
