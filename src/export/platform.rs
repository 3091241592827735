//! A job in a hosted platform's own format.

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::launch::shown::{Argument, ShownPlan};
use crate::platform::{Platform, Submission};

pub fn export(plan: &ShownPlan, platform: &Platform) -> Result<String> {
    let job = plan.submission.clone().ok_or_else(|| Error::new("this plan was not made for a platform"))?;
    // The submission has masks in these words, also where the user asked to print their secrets.
    let words = Argument::exported(&plan.application)?.into_iter().map(|word| word.to_str().map(String::from));
    let words: Option<Vec<_>> = words.collect();
    let mut words = words.ok_or_else(|| Error::new("JSON cannot hold an argument that is not UTF-8"))?.into_iter();
    let job = Submission { application: words.next(), arguments: words.collect(), ..job };
    Ok(text::json(&platform.export(job).document?))
}
