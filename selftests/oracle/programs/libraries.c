// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into an Android program, this runs that userland's thread start and the assembly in
 * its libc and libcrypto when the program exits. Devices seldom have a program that does so
 * without their hardware. Debian has none of Android's headers, so functions are found by name.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#define SIZE 4096
#define ROUNDS 3

static char from[SIZE + 64], to[2 * SIZE + 64], key[64] = "a key for any of the ciphers";
static void *library;

/* Calls a function of the library that takes and returns only words. Gives 0 if there is none. */
static long call(const char *name, const long *words)
{
	long (*function)(long a, long b, long c, long d, long e, long f);

	function = dlsym(library, name);
	return function ? function(words[0], words[1], words[2], words[3], words[4], words[5]) : 0;
}

#define CALL(name, ...)                                 \
	({                                              \
		const long words_[6] = { __VA_ARGS__ }; \
		call(name, words_);                     \
	})
#define FROM ((long)from)
#define TO ((long)to)
#define KEY ((long)key)

static void use_strings(int size)
{
	CALL("memset", FROM, 'a' + size % 7, size);
	from[size] = 0;
	CALL("memcpy", TO + size % 5, FROM, size + 1);
	CALL("memmove", TO + 9, TO + size % 3, size);
	CALL("strcpy", TO, FROM);
	CALL("memcmp", TO, FROM, size);
	CALL("strcmp", TO + size % 4, FROM);
	CALL("strcat", TO, FROM);
	CALL("strlen", TO);
}

static void use_digest(const char *name)
{
	long digest = CALL(name, 0);

	if (digest)
		CALL("EVP_Digest", FROM, SIZE, TO, 0, digest);
}

static void use_cipher(const char *name, int encrypts)
{
	long context = CALL("EVP_CIPHER_CTX_new", 0), cipher = CALL(name, 0);
	int size;

	if (cipher && CALL("EVP_CipherInit_ex", context, cipher, 0, KEY, KEY, encrypts))
		CALL("EVP_CipherUpdate", context, TO, (long)&size, FROM, SIZE);
}

static void use_numbers(void)
{
	long base = CALL("BN_bin2bn", FROM, 64), power = CALL("BN_bin2bn", KEY, 8);

	from[127] |= 1;
	CALL("BN_mod_exp", base, base, power, CALL("BN_bin2bn", FROM, 128), CALL("BN_CTX_new", 0));
}

static void *work(void *argument)
{
	static const char *const digests[] = { "EVP_md5", "EVP_sha1", "EVP_sha256", "EVP_sha512" };
	static const char *const ciphers[] = { "EVP_aes_128_cbc", "EVP_aes_256_ctr",
					       "EVP_aes_128_gcm", "EVP_aes_128_xts", "EVP_rc4" };

	for (int i = 1; i < 160 * ROUNDS; i++)
		use_strings(i * i % SIZE);
	library = dlopen("libcrypto.so", RTLD_LAZY);
	for (int round = 0; library && round < ROUNDS; round++) {
		for (unsigned int i = 0; i < sizeof(digests) / sizeof(*digests); i++)
			use_digest(digests[i]);
		for (unsigned int i = 0; i < 2 * sizeof(ciphers) / sizeof(*ciphers); i++)
			use_cipher(ciphers[i / 2], i & 1);
		use_numbers();
	}
	return argument;
}

static void run(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
		_exit(1);
}

__attribute__((constructor)) static void start(void)
{
	library = dlopen("libc.so", RTLD_LAZY);
	CALL("__cxa_atexit", (long)run);
}
