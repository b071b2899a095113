/** The part of jStat that Toolreel uses; the package ships no types. */
declare module 'jstat' {
  const jStat: {
    combinationln(among: number, chosen: number): number;
    normal: {
      cdf(x: number, mean: number, deviation: number): number;
      inv(chance: number, mean: number, deviation: number): number;
    };
    studentt: { cdf(t: number, degreesOfFreedom: number): number };
  };
  export default jStat;
}
