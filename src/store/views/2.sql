-- Format 2 as the current format.

CREATE TEMP TABLE companion_images (run, parameters, position, kernels, code, ptx, symbols);
