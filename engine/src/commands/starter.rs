//! Starts a new project.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::project::manifest::FILE_NAME;

const SHADER: &str = "\
float4 main(float4 color : COLOR) : SV_Target
{
#if GRAYSCALE
    color.rgb = dot(color.rgb, float3(0.2126, 0.7152, 0.0722));
#endif
    return color;
}
";

/// Writes a `kiln.toml` and a small shader into `folder`, and returns the manifest's path. It overwrites nothing.
pub fn init(folder: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let mut names = std::iter::once("example.hlsl".into()).chain((2..).map(|number| format!("example{number}.hlsl")));
    let shader: String = names.find(|name| folder.join(name).symlink_metadata().is_err()).unwrap_or_default();
    let manifest = folder.join(FILE_NAME);
    let rest = "entry = \"main\"\nprofile = \"ps_6_0\"\naxes = { GRAYSCALE = [0, 1] }\n";
    create_new(&manifest, &format!("[[shader]]\nfile = \"{shader}\"\n{rest}"))?;
    create_new(&folder.join(shader), SHADER).map(|()| manifest)
}

pub(crate) fn create_new(path: &Path, text: &str) -> Result<()> {
    match std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Error::Usage(format!("`{}` already exists; move it away first", path.display())))
        }
        written => written.map_err(Error::io("write", path)),
    }
}
