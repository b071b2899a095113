/** "3/5", or ["3/5", { credits: 50 }]. */
export function scores(cases) {
  const tallies = Object.entries(cases).map(([id, value]) => {
    const [rate, more] = [value].flat();
    const [pass, runs] = rate.split('/').map(Number);
    return [id, { pass, runs, ...more }];
  });
  return { cases: Object.fromEntries(tallies) };
}
