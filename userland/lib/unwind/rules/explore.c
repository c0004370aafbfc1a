// SPDX-License-Identifier: MIT
#include "lib/unwind/rules/explore.h"
#include "lib/unwind/decode/patterns.h"

/* What to do with explorer->path next. */
enum {
	RESUME_DECODE,
	RESUME_ARRIVE,
	RESUME_RUN,
	RESUME_OTHER_PATH
};

enum outcome {
	GO_ON,
	NEW_BLOCK,
	PATH_ENDS,
	PATH_JUMPS
};

void unwind_explore_from(struct explorer *explorer, const struct unwind_range *code, uint32_t pc,
			 uint32_t goal, uint32_t max_steps)
{
	explorer->code = code;
	explorer->goal = goal;
	explorer->steps_left = max_steps;
	explorer->report_calls = false;
	explorer->report_reloads = false;
	explorer->calls_keep_r3 = false;
	explorer->gave_up = false;
	explorer->resume = RESUME_DECODE;
	explorer->oldest = 0;
	explorer->newest = 0;
	explorer->search += 2;
	explorer->fast_forward = false;
	explorer->cache = NULL;
	explorer->nr_waypoints = 1;
	explorer->blocks_to_skip = 0;
	explorer->path.waypoint = 0;
	explorer->path.pc = pc;
	explorer->path.conditions.it = 0;
	explorer->path.conditions.assumed = COND_NONE;
	unwind_machine_reset(&explorer->path.machine);
}

void unwind_explore_abandon(struct explorer *explorer)
{
	explorer->resume = RESUME_OTHER_PATH;
}

void unwind_explore_confirm(struct explorer *explorer)
{
	struct waypoint *waypoints = explorer->waypoints;

	for (uint32_t i = explorer->path.waypoint; i && !waypoints[i].confirmed;
	     i = waypoints[i].previous)
		waypoints[i].confirmed = true;
}

/* Notes that the path has come to the start of a block. True if the rule there is known. */
static inline ALWAYS_INLINE bool arrive(struct explorer *explorer)
{
	const struct cache *cache = explorer->cache;
	struct path *path = &explorer->path;
	const struct cache_entry *entry;

	if (!cache || path->conditions.it || path->conditions.assumed != COND_NONE)
		return false;
	entry = cache_home(cache->entries, cache->mask, path->pc, explorer->tag);
	if (entry->address == path->pc && entry->tag == explorer->tag &&
	    entry->as.rule.flags & RULE_BODY) {
		explorer->known = &entry->as.rule;
		return true;
	}
	/* Waypoints thin out as they run short, to last the length of a large function. */
	if (explorer->blocks_to_skip) {
		explorer->blocks_to_skip--;
	} else if (path->machine.regs[SP] == value_of(SP) &&
		   explorer->nr_waypoints < MAX_WAYPOINTS) {
		explorer->blocks_to_skip = explorer->nr_waypoints / 16;
		explorer->waypoints[explorer->nr_waypoints] =
			(struct waypoint){ path->pc, path->waypoint, false };
		path->waypoint = (uint16_t)explorer->nr_waypoints++;
	}
	return false;
}

/* A path that fell out of a call that never returns must not hide one that kept its LR. */
static bool first_visit(struct explorer *explorer, uint32_t pc)
{
	uint32_t search = explorer->search + (explorer->path.machine.regs[LR] == VALUE_DEAD);
	uint32_t index = ((pc + search) * 0x9e3779b1u >> 16) % NR_VISITED;

	if (explorer->visited[index].search - explorer->search < 2 &&
	    explorer->visited[index].pc != pc)
		index ^= 1;
	if (explorer->visited[index].pc == pc && explorer->visited[index].search == search)
		return false;
	explorer->visited[index].pc = pc;
	explorer->visited[index].search = search;
	return true;
}

/* In pieces small enough that the compiler does not call memcpy. */
static void copy_path(struct path *to, const struct path *from)
{
	struct __attribute__((may_alias)) piece {
		uint32_t words[5];
	};
	struct piece *target = (struct piece *)to;
	const struct piece *source = (const struct piece *)from;

	_Static_assert(sizeof(*to) == 5 * sizeof(*target), "a path is five pieces");
	target[0] = source[0];
	target[1] = source[1];
	target[2] = source[2];
	target[3] = source[3];
	target[4] = source[4];
}

/* Sets a copy of the current path aside, to go on from pc. */
static struct pending *postpone(struct explorer *explorer, uint32_t pc)
{
	struct pending *pending = &explorer->pending[explorer->newest++ % MAX_PENDING];

	if (explorer->newest - explorer->oldest > MAX_PENDING) {
		explorer->oldest++;
		explorer->gave_up = true;
	}
	copy_path(&pending->path, &explorer->path);
	pending->path.pc = pc;
	pending->cases.table = 0;
	return pending;
}

/* False if it is no table after all. */
static bool postpone_cases(struct explorer *explorer)
{
	struct pending *pending = postpone(explorer, explorer->at);
	struct jump_table *cases = &pending->cases;

	unwind_jump_table_open(cases, &explorer->insn, explorer->at,
			       pending->path.machine.compared);
	pending->path.machine.compared = 0;
	if (!unwind_jump_table_next(explorer->code, cases)) {
		explorer->newest--;
		return false;
	}
	cases->entry = cases->table;
	return true;
}

static bool take_other_path(struct explorer *explorer)
{
	while (explorer->newest != explorer->oldest && explorer->steps_left) {
		struct pending *pending = &explorer->pending[(explorer->newest - 1) % MAX_PENDING];
		uint32_t pc = pending->path.pc;

		if (pending->cases.table)
			pc = unwind_jump_table_next(explorer->code, &pending->cases);
		explorer->steps_left--;
		if (!pending->cases.table || !pc)
			explorer->newest--;
		if (!pc)
			continue;
		explorer->path.machine.regs[LR] = pending->path.machine.regs[LR];
		if (pending->path.conditions.assumed == COND_NONE && !first_visit(explorer, pc))
			continue;
		copy_path(&explorer->path, &pending->path);
		explorer->path.pc = pc;
		return true;
	}
	return false;
}

static bool go_to(struct explorer *explorer, uint32_t pc)
{
	explorer->path.pc = pc;
	return first_visit(explorer, pc);
}

/* Towards the goal, or else forwards, but not to a failed stack check or a switch's default. */
static bool prefer_taken(const struct explorer *explorer, uint32_t target)
{
	uint32_t next = explorer->path.pc, goal = explorer->goal;

	if (!goal)
		return target > next && explorer->insn.cond != COND_NOT_EQUAL &&
		       explorer->insn.cond != COND_HIGHER;
	if (next <= goal)
		return target > next && target <= goal;
	return target < next;
}

static bool branch_both_ways(struct explorer *explorer)
{
	uint32_t target = explorer->insn.imm, next = explorer->path.pc;
	bool taken = prefer_taken(explorer, target);

	explorer->path.conditions.assumed = COND_NONE;
	postpone(explorer, taken ? next : target);
	return go_to(explorer, taken ? target : next);
}

/* Decides whether a conditional instruction runs, and keeps the other outcome if it matters. */
static bool runs_conditionally(struct explorer *explorer)
{
	struct conditions *conditions = &explorer->path.conditions;
	struct insn *insn = &explorer->insn;
	uint8_t assumed = conditions->assumed;

	if (insn_changes_flow(insn))
		conditions->assumed = COND_NONE;
	if ((assumed ^ insn->cond) < 2)
		return assumed == insn->cond;
	if (insn_changes_flow(insn)) {
		if (insn->op != OP_CALL)
			postpone(explorer, explorer->path.pc);
	} else if (insn_moves_sp(insn) || (insn->op == OP_LOAD && insn->regs & REG(LR))) {
		postpone(explorer, explorer->path.pc)->path.conditions.assumed = insn->cond ^ 1;
		conditions->assumed = insn->cond;
	} else {
		uint32_t written = insn->op == OP_STORE ? 0 : insn->regs;

		if ((insn->op == OP_LOAD || insn->op == OP_STORE) && insn->step)
			written |= REG(insn->rn);
		insn->op = OP_OTHER;
		insn->regs = written;
	}
	return true;
}

static bool svc_returns(const struct machine *machine)
{
	uint32_t number = machine->regs[R7];

	return number != value_constant(NR_EXIT) && number != value_constant(NR_EXIT_GROUP);
}

static inline ALWAYS_INLINE enum outcome run(struct explorer *explorer)
{
	struct machine *machine = &explorer->path.machine;
	const struct insn *insn = &explorer->insn;

	machine->regs[PC] = VALUE_UNKNOWN;
	if (insn->op < OP_SVC) {
		if (insn->op == OP_ADD_REG && (insn->rn == PC || insn->rm == PC))
			machine->regs[PC] = value_constant(explorer->at +
							   (explorer->at & THUMB ? 4 - THUMB : 8));
		unwind_machine_run(machine, explorer->code, insn);
		return insn->op == OP_LOAD && insn->regs & REG(PC) ? PATH_JUMPS : GO_ON;
	}
	switch (insn->op) {
	case OP_SVC:
		unwind_machine_run(machine, explorer->code, insn);
		return svc_returns(machine) ? GO_ON : PATH_ENDS;
	case OP_IT:
		explorer->path.conditions.it = (uint8_t)insn->imm;
		return GO_ON;
	case OP_BRANCH:
		return go_to(explorer, insn->imm) ? NEW_BLOCK : PATH_ENDS;
	case OP_CALL:
		machine_call(machine, explorer->calls_keep_r3);
		if (insn->cond != COND_ALWAYS || explorer->path.pc == explorer->goal)
			return GO_ON;
		if (unwind_data_follows_call(explorer->code, explorer->path.pc))
			return PATH_ENDS;
		return NEW_BLOCK;
	case OP_BX:
		machine->regs[PC] = machine->regs[insn->rm];
		return PATH_JUMPS;
	case OP_TABLE:
		return postpone_cases(explorer) ? PATH_ENDS : PATH_JUMPS;
	case OP_GOTO:
	case OP_VENEER:
		return PATH_JUMPS;
	default:
		return PATH_ENDS;
	}
}

static inline ALWAYS_INLINE void fetch(struct explorer *explorer)
{
	struct path *path = &explorer->path;
	uint32_t it = path->conditions.it;

	explorer->at = path->pc;
	decode(explorer->code, path->pc, &explorer->insn);
	path->pc += explorer->insn.size;
	if (it) {
		explorer->insn.cond = (uint8_t)(it >> 4);
		path->conditions.it = it_advance(it);
	}
}

/* Follows the current path to its next event, or to its end, which gives EVENT_DONE. */
static enum event follow(struct explorer *explorer)
{
	const struct insn *insn = &explorer->insn;
	enum outcome outcome = explorer->resume == RESUME_ARRIVE ? NEW_BLOCK : GO_ON;

	if (explorer->resume == RESUME_RUN)
		outcome = run(explorer);
	explorer->resume = RESUME_RUN;
	while (outcome <= NEW_BLOCK && explorer->steps_left) {
		if (outcome == NEW_BLOCK && arrive(explorer)) {
			explorer->resume = RESUME_OTHER_PATH;
			return EVENT_KNOWN;
		}
		outcome = GO_ON;
		if (explorer->fast_forward && !explorer->path.conditions.it)
			unwind_fast_forward(explorer->code, &explorer->path, explorer->goal);
		if (explorer->path.pc == explorer->goal) {
			explorer->resume = RESUME_OTHER_PATH;
			return EVENT_GOAL;
		}
		explorer->steps_left--;
		fetch(explorer);
		if (insn->cond != COND_ALWAYS) {
			if (insn->op == OP_BRANCH &&
			    (explorer->path.conditions.assumed ^ insn->cond) >= 2) {
				outcome = branch_both_ways(explorer) ? NEW_BLOCK : PATH_ENDS;
				continue;
			}
			if (!runs_conditionally(explorer))
				continue;
		}
		if (insn->op == OP_STORE) {
			uint32_t lr = explorer->path.machine.regs[LR];

			/* The last call did not return, and this is the next function. */
			if (insn->regs & REG(LR) && lr == VALUE_DEAD)
				break;
			if (insn_is_push(insn) && (insn->regs & REG(LR) || lr & VALUE_MEMORY))
				return EVENT_PROLOGUE;
		}
		if (insn->op == OP_ADD && insn->rn == LR && !insn->imm &&
		    explorer->path.machine.regs[LR] == VALUE_DEAD)
			break;
		if (insn->op == OP_CALL && explorer->report_calls)
			return EVENT_CALL;
		if (explorer->report_reloads && insn_reloads_sp(insn))
			return EVENT_RELOAD;
		outcome = run(explorer);
	}
	explorer->resume = RESUME_OTHER_PATH;
	return outcome == PATH_JUMPS ? EVENT_JUMP : EVENT_DONE;
}

enum event unwind_explore(struct explorer *explorer)
{
	while (explorer->resume != RESUME_OTHER_PATH || take_other_path(explorer)) {
		enum event event;

		if (explorer->resume == RESUME_OTHER_PATH)
			explorer->resume = RESUME_ARRIVE;
		event = follow(explorer);
		if (event != EVENT_DONE)
			return event;
	}
	if (!explorer->steps_left)
		explorer->gave_up = true;
	return EVENT_DONE;
}
