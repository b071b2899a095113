// Loaded into the measured process. It reports its CPU time and memory on SIGUSR2, and as it exits.
const { readFileSync, writeSync } = require('node:fs');

function report() {
  const { userCPUTime, systemCPUTime } = process.resourceUsage();
  const cpu = (userCPUTime + systemCPUTime) / 1e6;
  // `maxRSS` would start at the size of the process that started this one.
  const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
  writeSync(
    3,
    `${JSON.stringify({ cpu, peakMb: peakKb / 1024, nowMb: process.memoryUsage.rss() / 2 ** 20 })}\n`,
  );
}

process.on('SIGUSR2', report).on('exit', report);
