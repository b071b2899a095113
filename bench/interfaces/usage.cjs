// Loaded into the measured process. It reports its CPU time and memory on SIGUSR2, and as it exits.
const { writeSync } = require('node:fs');

function report() {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const cpu = (userCPUTime + systemCPUTime) / 1e6;
  writeSync(
    3,
    `${JSON.stringify({ cpu, peakMb: maxRSS / 1024, nowMb: process.memoryUsage.rss() / 2 ** 20 })}\n`,
  );
}

process.on('SIGUSR2', report).on('exit', report);
