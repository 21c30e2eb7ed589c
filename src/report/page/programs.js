// What `gputune explain -- COMMAND` found.

const programTitle = (program) => `${program.command} on ${program.device.name}`;
const advice = (finding) => html("p", {}, html("b", {}, `${finding.id}: `), `${finding.evidence}. Try: ${finding.advice}`);

function programVerdict(program) {
  const part = (label, share, kind) => ({ label, size: share, text: percent(share), kind });
  return [html("h1", {}, programTitle(program)), html("p", {}, `The run took ${duration(program.wall_us)}: ${program.verdict}.`),
    program.fault && html("p", { class: "bad" }, program.fault),
    bars([part("kernels", program.kernel_share, "winner"), part("copies", program.copy_share, "plain"), part("idle", program.idle_share, "plain")]),
    html("p", {}, html("b", {}, "JIT: "), program.jit_summary), program.jit.findings.map(advice)];
}

function programKernels(program) {
  const row = (kernel) => [html("span", { title: kernel.name }, kernel.short_name), percent(kernel.share), duration(kernel.total_us),
    kernel.launches, kernel.fraction_of_ceiling ? percent(kernel.fraction_of_ceiling) : "–", kernel.findings.map((finding) => finding.id).join(", ")];
  const details = (kernel) => html("div", {}, html("h3", {}, kernel.short_name), note(kernel.standing), kernel.findings.map(advice));
  return program.kernels.length > 0 && [html("h2", {}, "The kernels that take the time"),
    table(["kernel", "share", "total", "launches", "of its ceiling", "findings"], program.kernels.map(row)),
    program.kernels.map(details), program.no_counters && note(`Hardware counters could not be read: ${program.no_counters}`)];
}
