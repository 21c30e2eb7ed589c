/*
 * Runs the whole program with and without its replacements, just as `gputune run` would put them in.
 *
 * The program runs three times as it is, to show what varies anyway, and twice with the replacements. A
 * kernel keeps its own only if the output stays the same, and if it is faster in both of those runs than in
 * both undelayed ones.
 */
#ifndef OPTIMIZE_BINARY_PROOF_H
#define OPTIMIZE_BINARY_PROOF_H

#include "optimize/binary/arguments.h"
#include "optimize/binary/rewritten_program.h"
#include "optimize/verdict.h"

/* Set the first group, and zero the rest. */
struct proof {
    struct run_place place;
    struct run_request request;
    struct allowance allowance;
    struct rewritten_program *program;
    struct arena *arena;

    struct baseline_runs runs;
    struct texts outputs;
};

/* It is an error if the program fails, or runs no kernel. */
bool proof_run_first(struct proof *proof, struct samples *samples, struct error *err);
/* Takes the replacements from each kernel that does not pass, and sets the times. */
bool proof_conclude(struct proof *proof, struct error *err);

#endif
