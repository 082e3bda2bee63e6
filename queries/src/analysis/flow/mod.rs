//! Follows an entry point's code to find what survives optimization.
//!
//! The typed code is run on abstract values, with calls inlined and constant branches folded. Each value carries the
//! resources that it comes from; those that reach an output, a write or a loop's exit are live. The analysis keeps
//! both an upper and a lower bound, so that callers can tell what is sure from what is merely possible.

mod builtin;
mod call;
mod expression;
mod facts;
mod interface;
mod labels;
mod operator;
mod origin;
mod requirements;
mod resources;
mod roots;
mod shared;
mod sources;
mod spread;
mod statement;
mod summary;
#[cfg(test)]
mod tests;
mod value;

use std::rc::Rc;
use std::sync::LazyLock;

use facts::{FactList, Facts, Relation};
use interface::Interface;
pub use interface::{InterfaceUse, LeafPath, RETURN_VALUE};
pub use origin::{Declarator, ResourceOrigin};
use requirements::Reached;
pub use resources::{CounterUse, Doubt, TracedResource};
use roots::roots;
use rustc_hash::{FxHashMap, FxHashSet};
use shared::SharedMemory;
use sources::{SourceBits, Sources};
use spread::Spread;
use summary::Codes;
pub use summary::Summaries;
use value::{Taint, Value};

use crate::analysis::model::{Body, Bound, Entity, Scope, Type};
use crate::base::diagnostic::Anchor;
use crate::base::limits::{FLOW_DEPTH, FLOW_STEPS, FLOW_STEPS_IN_ALL_RUNS};
use crate::base::options::{Options, Switches};
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Function, Modifiers};

/// Looking at this many variables, fields or scopes takes about as long as one step.
const ITEMS_PER_STEP: usize = 32;

pub struct Usage {
    /// Every resource of each global that live code names.
    pub resources: Vec<TracedResource>,
    /// Where the code could not be followed, and why. All resources are then listed, and none is sure.
    pub lost_at: Option<(Anchor, &'static str)>,
    pub reached: Vec<Reached>,
    /// A counter moves whose buffer is no one global, as with a descriptor heap.
    pub counts_unknown_buffer: bool,
    /// Listed globals whose type or size is not understood, so that they may take any number of registers.
    pub unknown_globals: Vec<usize>,
    pub interface: InterfaceUse,
}

/// Which resources to list.
#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    Named,
    /// Also those that no live code names, as unused.
    All,
}

impl Listing {
    /// A dead resource still takes its number on Vulkan, and where registers are reserved.
    pub fn needed_by(options: &Options) -> Self {
        if options.vulkan.is_some() || options.has(Switches::RESERVE_REGISTERS) { Self::All } else { Self::Named }
    }
}

/// Follows every entry point and export of a slice. `summaries` only saves work: it never changes the result.
pub fn trace(scope: &Scope, summaries: &Summaries, listing: Listing) -> Usage {
    let codes = Codes::default();
    let mut flow = follow(scope, summaries, &codes, SourceBits::default());
    let (mut bits, mut steps) = (flow.bits, flow.steps);
    let mut usage = flow.finish(listing);
    while let Some(next) = bits.next_run().filter(|_| usage.lost_at.is_none()) {
        flow = follow(scope, summaries, &codes, next);
        (bits, steps) = (flow.bits, steps.saturating_add(flow.steps));
        if steps > FLOW_STEPS_IN_ALL_RUNS {
            flow.give_up(flow.call.at, "the code is too large to follow for all of its resources");
        }
        usage.add_run(flow.finish(listing));
    }
    usage
}

/// Every resource of a slice as unused, without following any code.
pub fn list_resources(scope: &Scope) -> Usage {
    Flow::new(scope, &Summaries::default(), &Codes::default(), SourceBits::default()).finish(Listing::All)
}

fn follow<'a>(scope: &'a Scope, summaries: &'a Summaries, codes: &'a Codes, bits: SourceBits) -> Flow<'a> {
    let mut flow = Flow::new(scope, summaries, codes, bits);
    flow.interface.is_traced = !scope.options.is_library();
    flow.has_requirements = scope.has_requirements();
    flow.initialize_statics();
    let statics = flow.slots.clone();
    for entry in roots(scope) {
        (flow.slots, flow.reachable, flow.shared) = (statics.clone(), true, SharedMemory::default());
        flow.run_entry(entry);
        // The paths of inputs and outputs start from the entry's parameters, and not a patch constant function's.
        flow.interface.is_traced = false;
    }
    flow
}

impl Usage {
    /// Takes what a later run says of the resources and the inputs that had their own bits in it.
    fn add_run(&mut self, later: Self) {
        if later.lost_at.is_some() {
            *self = later;
            return;
        }
        let told_apart =
            later.resources.iter().filter(|found| found.bit != 0 && found.doubt != Some(Doubt::NotFollowed));
        let by_name: FxHashMap<_, _> = told_apart.map(|found| ((found.origin, found.member.as_str()), found)).collect();
        for own in self.resources.iter_mut().filter(|own| own.doubt == Some(Doubt::NotFollowed)) {
            if let Some(found) = by_name.get(&(own.origin, own.member.as_str())).copied() {
                (own.doubt, own.increment, own.decrement) = (found.doubt, found.increment, found.decrement);
            }
        }
        self.interface.read.extend(later.interface.read);
        self.interface.unread.extend(later.interface.unread);
    }
}

type Slots = Vec<Rc<Value>>;

struct Flow<'a> {
    scope: &'a Scope<'a>,
    summaries: &'a Summaries,
    codes: &'a Codes,
    bits: SourceBits,
    /// Static variables, then the locals of each call in progress.
    slots: Slots,
    /// False after a `return`, `break` or `continue`.
    reachable: bool,
    /// Boxed, because each call sets the caller's aside.
    call: Box<Call<'a>>,
    control: Control,
    /// The slot of each static variable, by its index among the globals.
    static_slots: FxHashMap<usize, usize>,
    /// The values of globals that cannot change, by their indices.
    uniforms: FxHashMap<usize, Value>,
    shared: SharedMemory,
    resources: Vec<TracedResource>,
    /// The index among the resources of each buffer that holds globals.
    buffers: FxHashMap<ResourceOrigin, u32>,
    /// Sources that have reached an effect.
    live: Taint,
    effects: u32,
    /// Sources that running code has named.
    touched: Sources,
    steps: u32,
    numbers: u32,
    /// Slots that stand for the entry's `out` parameters. DXC keeps every write to them, even one that is overwritten.
    /// Static locals are among them.
    outputs: Vec<usize>,
    /// Calls in progress.
    depth: usize,
    /// Expressions and statements in progress.
    nesting: usize,
    /// Whether there are any Vulkan requirements to look for, and the state of that search.
    has_requirements: bool,
    chain: Vec<Symbol>,
    reached: Vec<Reached>,
    searched: FxHashSet<Anchor>,
    counts_unknown_buffer: bool,
    unknown_globals: Vec<usize>,
    facts: Facts,
    interface: Interface,
    lost_at: Option<(Anchor, &'static str)>,
}

/// One call in progress.
struct Call<'a> {
    /// None before any code runs.
    context: Option<Entity>,
    body: &'a Body,
    /// A token of the function, for reports.
    at: u32,
    /// The slot of each local, once it has been declared.
    locals: Vec<u32>,
    this: Option<usize>,
    result_type: Type,
    result: Option<Value>,
    returned: Option<Slots>,
    broken: Option<Slots>,
    continued: Option<Slots>,
    /// Counts `return`, `break` and `continue` statements run.
    exits: u32,
    returns: u32,
}

impl<'a> Call<'a> {
    fn new(context: Option<Entity>, body: &'a Body, at: u32) -> Box<Self> {
        Box::new(Self {
            context,
            body,
            at,
            locals: vec![u32::MAX; body.locals.len()],
            this: None,
            result_type: Type::Unknown,
            result: None,
            returned: None,
            broken: None,
            continued: None,
            exits: 0,
            returns: 0,
        })
    }
}

/// The conditions under which the present code runs.
#[derive(Clone, Copy, Default)]
struct Control {
    sources: Taint,
    /// The optimizer may be able to decide one of them.
    doubtful: bool,
    /// What they say of the values that they test.
    facts: FactList,
}

impl Control {
    /// Under one more condition, which the optimizer may be able to decide if it is `doubtful`.
    fn and(self, condition: &Value, doubtful: bool) -> Self {
        Self { sources: self.sources.with(condition.whole()), doubtful: self.doubtful || doubtful, ..self }
    }

    /// The sources that surely decide whether this code runs. Empty if the optimizer may decide a condition. See
    /// [`Value::or`].
    fn gate(self) -> Sources {
        if self.doubtful { 0 } else { self.sources.some }
    }
}

impl<'a> Flow<'a> {
    fn new(scope: &'a Scope, summaries: &'a Summaries, codes: &'a Codes, bits: SourceBits) -> Self {
        static NO_CODE: LazyLock<Body> = LazyLock::new(Body::default);
        Self {
            scope,
            summaries,
            codes,
            bits,
            slots: Vec::new(),
            reachable: true,
            call: Call::new(None, &NO_CODE, 0),
            control: Control::default(),
            static_slots: FxHashMap::default(),
            uniforms: FxHashMap::default(),
            resources: Vec::new(),
            buffers: FxHashMap::default(),
            shared: SharedMemory::default(),
            live: Taint::default(),
            effects: 0,
            touched: 0,
            steps: 0,
            numbers: 0,
            outputs: Vec::new(),
            depth: 0,
            nesting: 0,
            has_requirements: false,
            chain: Vec::new(),
            reached: Vec::new(),
            searched: FxHashSet::default(),
            counts_unknown_buffer: false,
            unknown_globals: Vec::new(),
            facts: Facts::default(),
            interface: Interface::default(),
            lost_at: scope
                .opaque
                .first()
                .map(|(opaque, declaration)| (declaration.anchor(opaque.at), "this declaration was not understood")),
        }
    }

    fn initialize_statics(&mut self) {
        for (index, global) in self.scope.globals.iter().enumerate() {
            if !global.is_static || self.scope.constant_of(global.context).is_some() {
                continue;
            }
            let Some(body) = self.scope.slice.body(global.context) else { continue };
            self.call = Call::new(Some(global.context), body, global.variable.at);
            let value = self.initial_value(self.scope.type_of(global.context), body.initializer, true);
            if global.variable.has(Modifiers::CONST) {
                self.uniforms.insert(index, value);
            } else if self.scope.options.is_library() {
                // A library's functions may run in any order, so its statics are plain memory.
                self.sink(value.whole().doubted());
            } else {
                self.static_slots.insert(index, self.slots.len());
                self.slots.push(value.into());
            }
        }
    }

    fn run_entry(&mut self, (function, entry): Bound<'a, Function>) {
        let Some((signature, body)) = self.scope.signature(entry).zip(self.scope.slice.body(entry)) else { return };
        let parameters = function.parameters.iter().zip(&signature.parameters);
        let arguments = (0..)
            .zip(parameters)
            .map(|(index, (syntax, parameter))| self.entry_argument(index, syntax, parameter.ty.clone()));
        let arguments = arguments.map(Rc::new).collect();
        self.call = Call::new(Some(entry), body, function.at);
        for &plane in &body.clip_planes {
            let plane = self.value(plane).whole();
            self.sink(plane);
        }
        self.reach(&function.result, entry, true);
        let outputs = (self.slots.len()..).zip(&signature.parameters).filter(|(_, parameter)| parameter.is_output);
        self.outputs = outputs.map(|(slot, _)| slot).collect();
        let returned = self.invoke(entry, None, arguments);
        self.sink(returned.result.whole());
        self.interface.note_output(vec![RETURN_VALUE], &returned.result);
        for (index, value) in &returned.outputs {
            self.sink(value.whole());
            self.interface.note_output(vec![*index as u32], value);
        }
    }

    fn give_number(&mut self, value: &mut Value) {
        self.numbers = self.numbers.wrapping_add(0x9e37_79b9);
        if value.number == 0 {
            value.number = self.numbers | 1;
        }
    }

    /// Whether the optimizer may be able to decide a condition here.
    fn may_decide(&self, condition: &Value) -> bool {
        condition.may_fold()
            || condition.whole().spread == Spread::Limited
            || self.facts.may_decide(self.control.facts, condition)
    }

    /// The sources that surely decide this condition, ignoring the conditions around it. Empty if the optimizer may
    /// decide it.
    fn gate_of(&self, condition: &Value) -> Sources {
        if self.may_decide(condition) { 0 } else { condition.whole().some }
    }

    /// From here on, `fact` holds in addition to those of `known`.
    fn assume(&mut self, known: FactList, fact: Relation) {
        self.control.facts = self.facts.add(known, fact);
    }

    /// Notes an effect that the optimizer must keep.
    fn sink(&mut self, taint: Taint) {
        let taint = taint.with(self.control.sources);
        self.live = self.live.with(if self.control.doubtful { taint.doubted() } else { taint });
        self.effects += 1;
    }

    #[cold]
    fn give_up(&mut self, at: u32, reason: &'static str) {
        self.lost_at = self.lost_at.or(Some((self.anchor(at), reason)));
    }

    /// Of a token of the code that is running.
    fn anchor(&self, token: u32) -> Anchor {
        self.call.context.map(|context| self.scope.anchor(context, token)).unwrap_or_default()
    }

    /// Comes before each expression and statement. False if the analysis has given up.
    #[inline]
    fn begin_step(&mut self) -> bool {
        self.spend(1);
        if self.nesting == FLOW_DEPTH {
            self.give_up(self.call.at, "the code nests too deep to follow");
        }
        self.nesting += usize::from(self.lost_at.is_none());
        self.lost_at.is_none()
    }

    fn end_step(&mut self) {
        self.nesting -= 1;
    }

    fn spend(&mut self, steps: u32) {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > FLOW_STEPS {
            self.give_up(self.call.at, "the code is too large to follow");
        }
    }

    /// Counts work that grows with the state, such as copying every variable.
    fn spend_on(&mut self, items: usize) {
        self.spend(u32::try_from(items / ITEMS_PER_STEP).unwrap_or(u32::MAX));
    }

    /// Before HLSL 2021, `&&`, `||` and `?:` evaluate all their operands.
    fn short_circuits(&self) -> bool {
        self.scope.options.language.is_none_or(|year| year >= 2021)
    }

    fn finish(mut self, listing: Listing) -> Usage {
        let named = self.resources.len();
        if listing == Listing::All || self.lost_at.is_some() || self.scope.has_passed_limit() {
            // Asking for the value of a global lists its resources.
            for index in 0..self.scope.globals.len() {
                self.uniform(index);
            }
        }
        if self.scope.has_passed_limit() {
            self.give_up(self.call.at, "a type or a name that this code uses is too large to work out");
        }
        // Without optimization, and in SPIR-V, an unused result does not reliably take its resource with it.
        let keeps_touched = self.scope.options.has(Switches::UNOPTIMIZED) || self.scope.options.vulkan.is_some();
        let possible = self.live.may | if keeps_touched { self.touched } else { 0 };
        for (index, found) in self.resources.iter_mut().enumerate() {
            let bit = found.bit;
            found.doubt = match bit {
                // A later run tells what becomes of one that the code names and that has no bit here.
                _ if self.lost_at.is_some() || (bit == 0 && index < named) => Some(Doubt::NotFollowed),
                _ if self.live.some & bit != 0 => None,
                _ if possible & bit != 0 => Some(Doubt::MayFold),
                _ => Some(Doubt::Unused),
            };
        }
        let interface = if self.lost_at.is_none() { self.interface.finish(self.live) } else { InterfaceUse::default() };
        Usage {
            interface,
            resources: self.resources,
            lost_at: self.lost_at,
            reached: self.reached,
            counts_unknown_buffer: self.counts_unknown_buffer,
            unknown_globals: self.unknown_globals,
        }
    }
}
