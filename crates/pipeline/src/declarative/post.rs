//! `post`: each condition is tested just before its turn, and a block that fails does not stop the later ones.

use std::rc::Rc;

use bailey_syntax::declarative::{Post, PostCondition};

use crate::BuildResult::{self, Aborted, Failure, NotBuilt, Success, Unstable};
use crate::error::{Exception, Result, catch};
use crate::eval::{Closure, Scope};
use crate::globals;
use crate::runtime::Context;

/// How the work before `post` ended.
pub type Ending = Result<(), Rc<Exception>>;

pub fn of_pipeline(cx: &mut Context, blocks: &[Post], scope: &Scope, ending: Ending) -> Result<()> {
    let section = Section::new(cx, blocks, Owner::Pipeline)?;
    if !section.applies(cx, &ending) {
        return Ok(ending?);
    }
    cx.stage("Declarative: Post Actions", false, |cx| {
        // This stage itself fails only if one of its own blocks does.
        let after = section.run(cx, scope, ending.clone())?;
        Ok(if ending.is_ok() { after } else { Ok(()) }?)
    })?;
    Ok(ending?)
}

pub fn of_stage(cx: &mut Context, blocks: &[Post], scope: &Scope, ending: Ending) -> Result<()> {
    let section = Section::new(cx, blocks, Owner::Stage)?;
    if !section.applies(cx, &ending) {
        return Ok(ending?);
    }
    cx.log("Post stage")?;
    Ok(section.run(cx, scope, ending)??)
}

#[derive(PartialEq)]
enum Owner {
    Pipeline,
    Stage,
}

struct Section<'a> {
    blocks: &'a [Post],
    owner: Owner,
    /// Of the latest earlier build that has ended by now.
    previous: Option<BuildResult>,
}

impl<'a> Section<'a> {
    fn new(cx: &mut Context, blocks: &'a [Post], owner: Owner) -> Result<Self> {
        use PostCondition::{Changed, Fixed, Regression};
        let looks_back = blocks.iter().any(|block| matches!(block.condition, Changed | Fixed | Regression));
        let previous = if looks_back { globals::previous_result(cx)? } else { None };
        Ok(Self { blocks, owner, previous })
    }

    fn applies(&self, cx: &Context, ending: &Ending) -> bool {
        self.blocks.iter().any(|block| self.results(cx, ending).meet(block.condition))
    }

    fn run(&self, cx: &mut Context, scope: &Scope, mut ending: Ending) -> Result<Ending> {
        for block in self.blocks {
            let results = self.results(cx, &ending);
            if !results.meet(block.condition) {
                continue;
            }
            let steps = |cx: &mut Context| cx.call(&Closure::from_code(&block.steps, scope), &[]);
            let outcome = match self.owner {
                Owner::Stage if cx.build.version < 2 => steps(cx),
                _ => cx.showing_result(results.own, steps),
            };
            if let Err(exception) = catch(outcome)? {
                cx.log(&format!("Error when executing {} post condition:", <&str>::from(block.condition)))?;
                cx.report(&exception)?;
                ending = ending.and(Err(exception));
            }
        }
        Ok(ending)
    }

    fn results(&self, cx: &Context, ending: &Ending) -> Results {
        let thrown = ending.as_ref().err().map(|exception| exception.result);
        let build = cx.build.status.borrow().current().max(thrown.unwrap_or_default());
        // What was thrown takes the place of the stage's warnings.
        let is_warned = self.owner == Owner::Stage && thrown.is_none();
        let own = if is_warned { build.max(cx.stage_result()) } else { build };
        Results { own, build, previous: self.previous }
    }
}

struct Results {
    /// Of the pipeline or the stage that the section belongs to.
    own: BuildResult,
    /// What the build would end with, which is all that is compared with the previous one.
    build: BuildResult,
    previous: Option<BuildResult>,
}

impl Results {
    fn meet(&self, condition: PostCondition) -> bool {
        let Self { own, build, previous } = *self;
        match condition {
            PostCondition::Always | PostCondition::Cleanup => true,
            PostCondition::Changed => previous != Some(build),
            PostCondition::Fixed => build == Success && matches!(previous, Some(Failure | Unstable)),
            PostCondition::Regression => previous.is_some_and(|previous| build > previous),
            PostCondition::Aborted => own == Aborted,
            PostCondition::Success => own == Success,
            PostCondition::Unsuccessful => own != Success,
            PostCondition::Unstable => own == Unstable,
            PostCondition::Failure => own == Failure,
            PostCondition::NotBuilt => own == NotBuilt,
        }
    }
}
