/** The keys of toolreel.yaml that `run`, `grade` and `gate` read. */
export const suiteShape = {};
