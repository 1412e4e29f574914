//! Decompresses the bundled models.

fn main() -> std::io::Result<()> {
    renso_store::unpack_parts("embeddings.safetensors", &[renso_data_embeddings_1::BYTES])?;
    let names = ["frame_projection.safetensors", "tiny.safetensors", "resolver.model", "demonstrative.model"];
    names.into_iter().try_for_each(renso_store::unpack)
}
