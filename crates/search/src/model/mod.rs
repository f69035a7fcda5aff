//! Runs a sentence embedding model of the BERT family, on the CPU.

mod download;
mod tokenizer;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use download::{DEFAULT_MODEL, DOWNLOAD_BYTES, download};
use rayon::prelude::*;
use rten::{ModelOptions, RunOptions, ThreadPool, Value, op_registry};
use tokenizer::Tokenizer;

use crate::{Key, Vector, key_of};

const TOKENIZER_FILE: &str = "tokenizer.json";
/// Where a folder may hold the network. The first that is there counts.
const NETWORK_FILES: [&str; 4] =
    ["onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
/// ONNX cannot hold more in one file.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// Why a model cannot be had or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The folder has no network.
    #[error("{} holds no model_quantized.onnx or model.onnx, itself or in onnx/", .0.display())]
    Missing(PathBuf),
    /// A file cannot be read or written.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    /// A file is cut, or is not what its name says.
    #[error("{} is damaged, or is not part of a BERT sentence model: {}", .0.display(), .1)]
    Unusable(PathBuf, String),
    /// The hub cannot be reached, or gave something else.
    #[error("cannot download {0}: {1}")]
    Download(String, String),
}

/// A loaded model. It is large, so share it.
pub struct Model {
    network: rten::Model,
    network_file: PathBuf,
    tokenizer: Tokenizer,
    threads: Arc<ThreadPool>,
    key: Key,
    dimensions: usize,
}

impl Model {
    /// Loads the `tokenizer.json` and the ONNX network of a folder, and tries them on a word.
    pub fn load(folder: &Path) -> Result<Self, ModelError> {
        let network_file = NETWORK_FILES.iter().map(|name| folder.join(name)).find(|file| file.is_file());
        let network_file = network_file.ok_or_else(|| ModelError::Missing(folder.to_owned()))?;
        let tokenizer_file = folder.join(TOKENIZER_FILE);
        let (vocabulary, weights) = (read(&tokenizer_file)?, read(&network_file)?);
        let key = key_of(&[&vocabulary, &weights]);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = Arc::new(ThreadPool::with_num_threads(cores));
        let (tokenizer, network) = threads.run(|| {
            rayon::join(|| Tokenizer::from_json(&vocabulary), || contained(|| load_network(weights)))
        });
        let mut model = Self {
            tokenizer: tokenizer.map_err(|cause| ModelError::Unusable(tokenizer_file, cause))?,
            network: network.map_err(|cause| ModelError::Unusable(network_file.clone(), cause))?,
            network_file,
            threads,
            key,
            dimensions: 0,
        };
        model.dimensions = model.run(model.tokenizer.probe())?.len();
        Ok(model)
    }

    /// Returns the key of its files. Vectors of models with different keys cannot be compared.
    pub fn key(&self) -> Key {
        self.key
    }

    /// Whether its files are those that [`download`] fetches.
    pub fn is_default(&self) -> bool {
        self.key == download::DEFAULT_KEY
    }

    /// Returns the length of its vectors.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// Embeds the start of each text, on all cores.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vector>, ModelError> {
        // Never as one batch: a quantized network would round each text by what else is in the batch.
        let embed = |text: &String| Ok(Vector::of(&self.run(self.tokenizer.encode(text))?));
        self.threads.run(|| texts.par_iter().map(embed).collect())
    }

    /// Returns the sum of the tokens' embeddings, which points where their mean does.
    fn run(&self, tokens: Vec<i32>) -> Result<Vec<f32>, ModelError> {
        let length = tokens.len();
        let given =
            [("input_ids", tokens), ("attention_mask", vec![1; length]), ("token_type_ids", vec![0; length])];
        let summed = contained(|| {
            let mut inputs = Vec::new();
            for (name, values) in given {
                if let Some(node) = self.network.find_node(name) {
                    inputs.push((node, Value::from_shape([1, length], values)?.into()));
                }
            }
            let output = *self.network.output_ids().first().ok_or("it has no output")?;
            let options = RunOptions::default().with_thread_pool(Some(self.threads.clone()));
            let [states] = self.network.run_n(inputs, [output], Some(options))?;
            let ([_, _, dimensions], states) = states.into_shape_vec::<f32, 3>()?;
            let sum = |dimension| states.iter().skip(dimension).step_by(dimensions).sum::<f32>();
            Ok((0..dimensions).map(sum).collect())
        });
        summed.map_err(|cause| ModelError::Unusable(self.network_file.clone(), cause))
    }
}

type AnyError = Box<dyn std::error::Error>;

/// Registers only what BERT's exports use, which keeps megabytes of other operators out of the program.
#[rustfmt::skip]
fn load_network(weights: Vec<u8>) -> Result<rten::Model, AnyError> {
    let operators = op_registry!(
        Add, Cast, Concat, ConstantOfShape, DequantizeLinear, Div, DynamicQuantizeLinear, Equal, Erf, Expand,
        Gather, Gelu, Identity, LayerNormalization, MatMul, MatMulInteger, Mul, Pow, Range, ReduceMean, Reshape,
        Shape, Slice, Softmax, Sqrt, Sub, Transpose, Unsqueeze, Where
    );
    Ok(ModelOptions::with_ops(operators).load(weights)?)
}

/// The runtime trusts its model, and may panic on a damaged one.
fn contained<T>(work: impl FnOnce() -> Result<T, AnyError>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.map_err(|cause| cause.to_string()),
        Err(_) => Err("the runtime cannot run it".into()),
    }
}

fn read(file: &Path) -> Result<Vec<u8>, ModelError> {
    let contents = file.metadata().and_then(|metadata| match metadata.len() {
        _ if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
        ..=MAX_FILE_BYTES => std::fs::read(file),
        _ => Err(io::Error::other("it is larger than the limit of 2 GiB")),
    });
    contents.map_err(|cause| ModelError::File(file.to_owned(), cause))
}
