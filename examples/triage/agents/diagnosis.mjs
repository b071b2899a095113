// Both scripted agents word their answers here, so only what they did tells them apart.

export function poolCut(deploy, rejected) {
  return {
    category: 'deploy',
    root_cause: `The ${deploy.at} deploy (${deploy.change}) left too few database connections, so requests queue for one.`,
    evidence: ['get_metrics', 'get_deploys', 'get_db_status'],
    rejected_signals: rejected,
  };
}

export function diskFull(rejected) {
  return {
    category: 'capacity',
    root_cause: "The database's disk is full, so every write fails. No deploy is involved.",
    evidence: ['get_metrics', 'get_deploys', 'get_db_status'],
    rejected_signals: rejected,
  };
}
