/** Where registries serve a package: npm, PyPI, crates.io, Go, conda, Maven, RubyGems, NuGet and Alpine. */
const PACKAGE_PATH = new RegExp(
  `(?:${[
    String.raw`/-/[^?]+-\d+\.\d+\.\d+[^/]*\.tgz`,
    String.raw`/packages/.+-\d[^/]*\.(?:tar\.gz|zip)`,
    String.raw`/crates/[^/]+/\d[^/]*/download`,
    String.raw`/@v/v[^/]+\.zip`,
    String.raw`-r\d+\.apk`,
    String.raw`\d[^/]*\.(?:whl|crate|conda|jar|gem|nupkg)`,
  ].join('|')})$`,
);

/** A package's documents and tests are full of sample passwords, and its installer refuses it if one byte differs. */
export function isPackagePath(path: string): boolean {
  return PACKAGE_PATH.test(path);
}
