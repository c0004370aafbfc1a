// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps its threads, frames and methods as Android's runtimes do, for tests that have no device.
 * It is installed under a runtime's name, and takes a scene: dalvik, art, unknown or chaos.
 */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../record/programs/program.h"
#include "runtime.h"

#define WORD(pointer) ((uint32_t)(uintptr_t)(pointer))
#define ACC_NATIVE 0x100

/* As in bionic, it lies just after the thread pointer. */
static __thread uint32_t *volatile slot;

/* The indexes are the runtimes' offsets, in words. */
static struct {
	uint32_t thread[64], environment[2], stack[128], methods[5][12], class[8];
	uint32_t dex_cache[10], dex_file[2], dex[48];
} vm __attribute__((aligned(8)));

static const char *const names[] = { "main", "outer", "invoke", "inner", "leaf" };
static const char descriptor[] = "Lcom/example/Chain;";
static void (*work)(void);
static const void *handler;

/* The interpreter jumps to a handler or a trace, which runs in its frame. */
__asm__(".arm\n"
	".type interpret, %function\n"
	"interpret: push {r4-r11, lr}\n"
	"sub sp, #4\n"
	"str sp, [r0, #24]\n"
	"bx r1\n"
	"in_file: blx r2\n"
	"add sp, #4\n"
	"pop {r4-r11, pc}\n"
	"end_of_trace:\n"
	".size interpret, . - interpret\n");

/* A method of NULL marks a call from native code. */
static void push_frame(const uint32_t *method)
{
	uint32_t caller = vm.thread[1];
	uint32_t *frame = caller ? (uint32_t *)(uintptr_t)caller - 8 : vm.stack + 120;

	frame[-5] = caller;
	frame[-4] = WORD(method);
	frame[-3] = WORD(method);
	vm.thread[1] = WORD(frame);
}

static FRAME void run_dalvik(int first, int last, void (*function)(void))
{
	uint32_t outer[9];

	push_frame(NULL);
	for (int i = first; i <= last; i++)
		push_frame(vm.methods[i]);
	memcpy(outer, vm.thread, sizeof(outer));
	vm.thread[8] = WORD(outer);
	interpret(vm.thread, handler, function);
	_exit(0);
}

static FRAME void reflect(void)
{
	run_dalvik(3, 4, work);
	NO_TAIL_CALL();
}

static FRAME void run_art(int method)
{
	uint32_t frame[4] = { 0, vm.thread[34], WORD(vm.methods[method]) }, fragment[4];

	vm.thread[34] = WORD(frame);
	if (method == 1) {
		memcpy(fragment, vm.thread + 33, sizeof(fragment));
		vm.thread[33] = WORD(fragment);
		vm.thread[34] = 0;
	}
	if (method < 4)
		run_art(method == 1 ? 3 : method + 1);
	else
		work();
	NO_TAIL_CALL();
}

static FRAME void spin_and_nap(void)
{
	spin(100);
	nap(100);
	nap(300);
}

/* It changes every word that a walk reads, to one that is nearly right. */
static FRAME void chaos(void)
{
	static __typeof__(vm) sound;
	uint32_t *words = (uint32_t *)&vm, count = sizeof(vm) / 4;

	sound = vm;
	for (int round = 0; round < 3000; round++) {
		vm = sound;
		for (int i = 0; i < 20; i++)
			words[rand() % count] =
				round % 2 ? words[rand() % count] : WORD(words + rand() % count);
		vm.thread[8] = round % 5 ? vm.thread[8] : WORD(vm.thread);
		vm.thread[33] = round % 7 ? vm.thread[33] : WORD(vm.thread + 33);
		usleep(10);
	}
}

static void make_dalvik(void)
{
	vm.thread[9] = 1;
	vm.thread[15] = WORD(vm.stack);
	vm.class[6] = WORD(descriptor);
	for (int i = 0; i < 5; i++) {
		vm.methods[i][0] = WORD(vm.class);
		vm.methods[i][1] = i == 2 ? ACC_NATIVE : 0;
		vm.methods[i][4] = WORD(names[i]);
	}
}

/* A dex file's strings follow their lengths, so each offset is of the byte before one. */
static void make_art(void)
{
	static char strings[6][32];
	uint32_t *dex = vm.dex;

	vm.thread[4] = syscall(SYS_gettid);
	vm.thread[38] = WORD(vm.environment);
	vm.environment[1] = WORD(vm.thread);
	vm.class[4] = WORD(vm.dex_cache);
	vm.dex_cache[8] = WORD(vm.dex_file);
	vm.dex_file[1] = WORD(dex);
	memcpy(dex, "dex\n035", 8);
	memcpy(dex + 14, (uint32_t[]){ 6, 4 * 28, 1, 4 * 34, 0, 0, 0, 0, 5, 4 * 36 }, 40);
	dex[8] = UINT32_MAX;
	dex[34] = 5;
	for (int i = 0; i < 6; i++) {
		snprintf(strings[i] + 1, sizeof(strings[i]) - 1, "%s",
			 i < 5 ? names[i] : descriptor);
		dex[28 + i] = WORD(strings[i]) - WORD(dex);
	}
	for (int i = 0; i < 5; i++) {
		dex[37 + 2 * i] = i;
		vm.methods[i][2] = WORD(vm.class);
		vm.methods[i][6] = 4;
		vm.methods[i][7] = i;
	}
}

static const void *compile_trace(void)
{
	char *trace = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(trace != MAP_FAILED);
	memcpy(trace, in_file, end_of_trace - in_file);
	__builtin___clear_cache(trace, trace + 4096);
	return trace;
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	int status;

	/* As the zygote's children do, the one that runs Java has not loaded the runtime itself. */
	nap(100);
	if (fork())
		return wait(&status) < 0 || status;
	work = strstr(scene, "chaos") ? chaos : spin_and_nap;
	handler = strstr(scene, "jit") ? compile_trace() : in_file;
	slot = vm.thread;
	if (strstr(scene, "art")) {
		make_art();
		run_art(0);
		_exit(0);
	}
	make_dalvik();
	if (strstr(scene, "unknown"))
		vm.class[6] = WORD(names[0]);
	run_dalvik(0, 2, reflect);
	return 1;
}
