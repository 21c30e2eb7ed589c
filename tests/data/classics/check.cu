// Runs PROBLEM twice in a row, on new data, at each size given, as in `./check 1 257,263,67`.
#include "support.cuh"

#include PROBLEM

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        long long sizes[3] = {};
        sscanf(arguments[i], "%lld,%lld,%lld", &sizes[0], &sizes[1], &sizes[2]);
        problem work(sizes);
        for (int turn = 0; turn < 2; turn++) {
            work.fill();
            work.launch();
            if (!work.is_right())
                return printf("wrong at %s\n", arguments[i]), 1;
        }
    }
    puts("right");
}
