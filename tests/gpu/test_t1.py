import json

from support import GpuCase, outcomes
from t1 import scalar, vector


class T1(GpuCase):
    def test_generators_give_the_inputs_and_the_right_answer(self):
        self.write("k.cu", """
            __global__ void twice(float *y, const float *x, int n) {
                int i = blockIdx.x * block_size_x + threadIdx.x;
            #pragma unroll loop_unroll_factor_k
                for (int k = 0; k < 2; k++) if (i < n) y[i] += x[i] * (block_size_x == 64 ? 1.01f : 1);
            }""")  # fmt: skip
        x = vector("x", AccessType="ReadOnly", FillType="Generator", DataSource="0.5 if i < 9 else i % 7")
        kernel = {
            "KernelName": "twice",
            "KernelFile": "k.cu",
            "ProblemSize": 1000,
            "Arguments": [vector("y"), x, scalar("n", 1000)],
        }
        kernel["ReferenceArguments"] = [
            {"TargetName": "y", "FillType": "Generator", "DataSource": "1 if i < 9 else 2 * (i % 7)"}
        ]
        parameters = [
            {"Name": "block_size_x", "Values": "[32, 64]"},
            {"Name": "loop_unroll_factor_k", "Values": "[0, 2]"},
        ]
        document = {"ConfigurationSpace": {"TuningParameters": parameters}, "KernelSpecification": kernel}
        self.assertEqual(
            outcomes("block_size_x", self.tune(self.write("k.json", json.dumps(document)))), {32: "ok", 64: "wrong"}
        )
