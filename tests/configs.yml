# Stands in for the package's configs.yml, so that editing that one cannot fail a test.
preset: null
epochs: 25
min_steps: 0
batch_size: 32
optimizer: muon
learning_rate: 8e-3
schedule: linear
weight_decay: 0.1
label_smoothing: 0.1
decline_weight: 1.0
seed: 0
model: {image_size: 28, trim: 2, log_pixels: true, layer: plain, stem_channels: 16, stem_kernel: 3,
        stem_stride: 2, stem_pool: false, blocks: [1, 2], growth: 16, compression: 1.0,
        head_channels: 64, pooling: max, dropout: 0.0}
augment: {flips: true, near_flips: false, balance: 0.5, rotation: 5, zoom: 0.1, stretch: 0.05,
          shift: 0.05, brightness: 0.02, exposure: 0.3, saturation: 0.2, tint: 0.1, blur: 0.2,
          contrast: 0.2, sharpen: 0.1, glare: 0.05, shadow: 0.2, erase: 0.1, non_signs: 0.06,
          unknown_signs: 0.04, tight: 0.0, askew: 0.0}
symmetries: {left_right: [], top_bottom: [], half_turn: []}
validation: {fraction: 0.35, min_tracks: 2}
artwork: null
backgrounds: null
synthetic: {share: 0.5, images_per_class: 100, tilt: 30, tilted: 0.15}
locator: {epochs: 1, min_steps: 150, max_steps: 150, batch_size: 8, learning_rate: 6e-3, weight_decay: 0.1}
init_from: null
data_dir: data
model_dir: null
precision: auto
checkpoint_seconds: 30
summary_steps: 200
presets:
  fast: {epochs: 1, model: {growth: 8}}
  demo: {epochs: 8}
