// SPDX-License-Identifier: MIT
/* Chooses among the sources of rules, and caches the answer. */
#include "resolve.h"

static enum rule_kind analyse_return(const struct site *site, struct rule *rule)
{
	uint32_t callee;

	if (unwind_rule_for_trampoline(site, rule))
		return RULE_SIGNAL;
	if (!unwind_follows_call(site->code, site->pc, &callee))
		return RULE_NOT_A_RETURN;
	/* A table that leaves the return address in LR cannot be about a call site. */
	if (unwind_rule_from_tables(site->image, site->pc - 2, rule) && rule->pc & VALUE_MEMORY)
		return RULE_STEP;
	if (unwind_in_process_entry(site))
		return RULE_OUTERMOST;
	if (unwind_rule_from_epilogue(site, rule) == ENDING_RETURN)
		return RULE_STEP;
	if (unwind_in_thread_entry(site))
		return RULE_OUTERMOST;
	if (unwind_rule_from_prologue(site, ENDING_FRAMED, rule))
		return RULE_STEP;
	return unwind_rule_from_sole_caller(site, rule) ? RULE_STEP : RULE_NONE;
}

/* Tables come last here: they do not say where a prologue ends or an epilogue begins. */
static enum rule_kind analyse_exact(const struct site *site, struct rule *rule)
{
	struct rule forward;
	enum ending ending;

	if (unwind_rule_for_trampoline(site, rule))
		return RULE_SIGNAL;
	if (unwind_in_process_entry(site))
		return RULE_OUTERMOST;
	ending = unwind_rule_from_epilogue(site, rule);
	if (ending == ENDING_RETURN) {
		/* fork() also clones, but from a function with a frame, which the child inherits. */
		if (rule->pc == value_of(LR) && unwind_just_cloned(site))
			rule->flags |= RULE_AFTER_CLONE;
		return RULE_STEP;
	}
	if (unwind_in_thread_entry(site))
		return RULE_OUTERMOST;
	forward = *rule;
	if (unwind_rule_from_prologue(site, ending, rule))
		return RULE_STEP;
	*rule = forward;
	rule->flags |= RULE_GUESSED;
	if (ending != ENDING_FRAMED) {
		if (ending != ENDING_TAIL_CALL)
			rule_set_frameless(rule);
		return RULE_STEP;
	}
	if (unwind_rule_from_tables(site->image, site->pc & ~THUMB, rule) &&
	    rule->pc & VALUE_MEMORY)
		return RULE_STEP;
	return unwind_rule_from_sole_caller(site, rule) ? RULE_STEP : RULE_NONE;
}

static void analyse_in_mode(struct site *site, enum cache_key key, struct rule *rule)
{
	rule->flags = 0;
	site->conditions = unwind_conditions_at(site->code, site->pc);
	if (site->conditions.assumed != COND_NONE && key != KEY_IF_TRUE && key != KEY_IF_FALSE) {
		rule->kind = RULE_EITHER_WAY;
		rule->pc = site->pc & THUMB;
		rule->sp = site->conditions.assumed;
		return;
	}
	if (site->conditions.assumed != COND_NONE && key == KEY_IF_FALSE)
		site->conditions.assumed ^= 1;
	rule->kind = analyse_exact(site, rule);
}

static bool is_proved(const struct rule *rule)
{
	return rule->kind != RULE_NONE && !(rule->flags & RULE_GUESSED);
}

/* Code read in the wrong mode soon hits an undefined instruction, and so seldom proves a rule. */
static void analyse_any_mode(struct site *site, struct rule *rule)
{
	int score = unwind_mode_score(site->code, site->pc);
	struct rule other;

	site->pc |= score <= 0 ? THUMB : 0;
	analyse_in_mode(site, KEY_EXACT, rule);
	/* A row of short Thumb branches reads well as ARM, so ARM needs the higher score. */
	if (score >= 3 * MODE_CERTAIN || score <= -MODE_CERTAIN)
		return;
	if (score >= MODE_CERTAIN && rule->kind == RULE_STEP && rule->pc & VALUE_MEMORY)
		return;
	if (is_proved(rule) && (score >= MODE_CERTAIN / 2 || score <= -MODE_CERTAIN / 2))
		return;
	site->pc ^= THUMB;
	analyse_in_mode(site, KEY_EXACT, &other);
	if (!is_proved(&other) || rule_equal(rule, &other))
		return;
	if (is_proved(rule) || rule->kind == RULE_STEP)
		rule->kind = RULE_EITHER_MODE;
	else
		*rule = other;
}

/*
 * The EHABI's _Unwind_ functions save r0-r15 as a block, and unwind that block in place when an
 * exception is thrown. From then on their own return address is gone.
 */
static bool returns_through_context(const struct site *site, const struct rule *rule)
{
	uint32_t prologue, word;

	if (rule->kind != RULE_STEP || rule->pc != value_load(value_add(rule->sp, -8u)) ||
	    value_offset(rule->sp) < 64)
		return false;
	prologue = unwind_find_prologue(site, site->pc);
	if (prologue & THUMB)
		return half_at(site->code, prologue - THUMB + 2) == (REG(IP) | REG(LR));
	word = word_at(site->code, prologue) & 0xffff;
	return word == (REG(IP) | REG(LR)) || word == (REG(SP) | REG(LR) | REG(PC));
}

static void analyse(struct site *site, enum cache_key key, struct rule *rule)
{
	site->is_return = key == KEY_RETURN;
	if (key == KEY_RETURN) {
		site->conditions = (struct conditions){ 0, COND_NONE };
		rule->flags = 0;
		rule->kind = analyse_return(site, rule);
		if (returns_through_context(site, rule))
			rule->flags |= RULE_IN_CONTEXT;
	} else if (key == KEY_ANY_MODE) {
		analyse_any_mode(site, rule);
	} else {
		analyse_in_mode(site, key, rule);
	}
}

/* How far below the caller's SP a word is saved, if a byte can say so; else 0. */
static uint32_t depth_of(const struct rule *rule, uint32_t value)
{
	uint32_t depth = (uint32_t)(value_offset(rule->sp) - value_offset(value));
	bool saved = value_load(rule->sp & 0xff) == (value & 0xff) && value & VALUE_MEMORY;

	return saved && depth <= UINT8_MAX && !(depth & 3) ? depth : 0;
}

/* Puts the common rules in the form that the walk's inner loops use. */
static void prepare(struct cache_entry *entry)
{
	struct rule *rule = &entry->rule;
	uint32_t base = value_base(rule->sp), deepest;

	if (rule->kind != RULE_STEP || rule->flags & RULE_IN_CONTEXT ||
	    (base != SP && base != R7 && base != R11))
		return;
	rule->r7_depth = (uint8_t)depth_of(rule, rule->r7);
	rule->r11_depth = (uint8_t)depth_of(rule, rule->r11);
	if ((!rule->r7_depth && rule->r7 != value_of(R7)) ||
	    (!rule->r11_depth && rule->r11 != value_of(R11)))
		return;
	rule->pc_depth = (uint8_t)depth_of(rule, rule->pc);
	deepest = rule->r7_depth > rule->r11_depth ? rule->r7_depth : rule->r11_depth;
	deepest = rule->pc_depth > deepest ? rule->pc_depth : deepest;
	if (!rule->pc_depth || value_offset(rule->sp) & 3)
		return;
	if (base == SP && rule->pc_depth == 4 && value_offset(rule->sp) >= (int32_t)deepest)
		entry->plain_size = (uint32_t)value_offset(rule->sp);
	else
		entry->plain_size = framed_size(base, deepest);
}

static bool find_mapping(const struct unwind_space *space, uint32_t address,
			 struct unwind_mapping *mapping)
{
	if (space->find(space->context, address, mapping))
		return true;
	unwind_kernel_page(HELPER_PAGE, mapping);
	return address >> 12 == HELPER_PAGE >> 12;
}

static NOINLINE bool rule_from_image(struct unwinder *unwinder, const struct unwind_space *space,
				     uint32_t address, enum cache_key key, struct rule *rule)
{
	/* A call that never returns may be the last instruction of its mapping. */
	uint32_t inside = (address & ~THUMB) - (key == KEY_RETURN && address & 0xffe ? 2 : 0), tag;
	const struct cache_entry *entry;
	struct unwind_mapping mapping;
	struct site site;

	if (!find_mapping(space, inside, &mapping))
		return false;
	if (unwind_rule_for_kernel_page(mapping.image, address, key == KEY_RETURN, rule))
		return true;
	site.explorer = &unwinder->explorer;
	site.cache = &unwinder->cache;
	site.image = mapping.image;
	site.code = image_segment(mapping.image, inside - mapping.bias);
	site.pc = address - mapping.bias;
	if (!site.code)
		return false;
	tag = cache_tag(mapping.image->id, key);
	entry = unwind_cache_find(&unwinder->cache, site.pc, tag);
	if (entry) {
		*rule = entry->rule;
		return true;
	}
	analyse(&site, key, rule);
	unwind_cache_add(&unwinder->cache, address - mapping.bias, tag)->rule = *rule;
	return true;
}

const struct rule *unwind_resolve(struct unwinder *unwinder, const struct unwind_space *space,
				  uint32_t address, enum cache_key key)
{
	uint32_t tag = cache_tag(space->id, key | KEY_IN_SPACE);
	const struct cache_entry *found = unwind_cache_find(&unwinder->cache, address, tag);
	struct cache_entry *entry;
	struct rule rule;

	if (found)
		return &found->rule;
	rule_set_frameless(&rule);
	rule.flags = 0;
	if (!rule_from_image(unwinder, space, address, key, &rule))
		return NULL;
	entry = unwind_cache_add(&unwinder->cache, address, tag);
	entry->rule = rule;
	prepare(entry);
	return &entry->rule;
}

struct unwinder *unwind_init(void *zeroed_memory, size_t size)
{
	struct unwinder *unwinder = zeroed_memory;
	size_t used = (sizeof(*unwinder) + 63) & ~(size_t)63;

	_Static_assert(sizeof(*unwinder) + 64 <= UNWIND_MIN_MEMORY / 2, "half is for the cache");
	if (!unwinder || size < UNWIND_MIN_MEMORY || (uintptr_t)unwinder & 7)
		return NULL;
	unwind_cache_init(&unwinder->cache, (uint8_t *)zeroed_memory + used, size - used);
	return unwinder;
}

void unwind_flush(struct unwinder *unwinder)
{
	unwind_cache_clear(&unwinder->cache);
}
