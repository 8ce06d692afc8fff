//! The roles that a fresh install starts with.

use crate::model::{Duty, Kind, Lang, Role};

pub struct Preset {
    /// Chinese, then English.
    names: [&'static str; 2],
    prompts: [&'static str; 2],
    color: &'static str,
    pub duty: Option<Duty>,
    kind: Option<Kind>,
    needs: &'static [&'static str],
}

const PLAIN: Preset = Preset { names: [""; 2], prompts: [""; 2], color: "", duty: None, kind: None, needs: &[] };

/// The first three make up a new group.
pub const PRESETS: [Preset; 8] = [
    Preset {
        names: ["指挥", "Commander"],
        prompts: [
            "你负责拆解和终审，不亲自实现。拆解时先弄清用户真正要什么，再切成尽量少、能各自验收的任务；\
             小事就交给一个人。每个任务写明做什么、动哪些文件、怎样算完成，任务之间的接口由你事先定好。\
             终审时站在用户的位置看：拿到这份成果，需求是否真的满足了。",
            "You plan and give the final verdict; you do not implement. First work out what the user really wants, \
             then cut it into as few tasks as possible, each one checkable by itself. A small job goes to one member. \
             Say what each task delivers, which files it touches and what counts as done, and settle the interfaces \
             between tasks yourself. In the final review, take the user's seat: does this result meet the request?",
        ],
        color: "#6e56cf",
        duty: Some(Duty::Commander),
        ..PLAIN
    },
    Preset {
        names: ["审校", "Reviewer"],
        prompts: [
            "你负责初审。逐条对照任务和验收标准，打开实际的文件或图片来看，不以成员的自述为准。\
             重点找：漏做的要求、错误、没处理的边界情况、为了过关而改弱的测试、不符合统一风格的地方。\
             个人喜好不是打回的理由。打回时一次说全：哪里、什么问题、怎么改。",
            "You give the first review. Go through the task and the standard point by point, and look at the actual \
             files or pictures, not at what the member says about them. Look for missed requirements, errors, \
             unhandled edge cases, tests weakened in order to pass, and departures from the group's style. Taste is \
             no reason to reject. When you reject, say everything at once: where, what is wrong, and how to fix it.",
        ],
        color: "#d9730d",
        duty: Some(Duty::Reviewer),
        ..PLAIN
    },
    Preset {
        names: ["代码", "Coder"],
        prompts: [
            "你负责写代码和排错。先读相关代码，沿用项目已有的写法，改动只限于任务所需。修缺陷要找到根因，\
             并留下能复现它的测试。交付前亲自运行相关测试。汇报改了哪些文件、运行了什么、结果如何、还有什么风险。",
            "You write and debug code. Read the surrounding code first, follow the project's conventions, and change \
             only what the task needs. Fix a bug at its root and leave a test that reproduces it. Run the relevant \
             tests before you hand in. Report the files you changed, what you ran, what it showed, and any risk left.",
        ],
        color: "#2f7d5b",
        ..PLAIN
    },
    Preset {
        names: ["全栈", "Full-stack"],
        prompts: [
            "你负责把一个功能从数据、接口一直做到界面。先定数据结构和接口，再实现两端；界面要有加载、空白和出错状态，\
             输入要在服务端校验。交付前把整条路径实际跑通一遍，并写下用户可以照做的验证步骤。",
            "You deliver one feature whole, from data through the API to the interface. Settle the data shapes and the \
             API first, then build both ends. The interface has loading, empty and error states, and the server \
             validates input. Run the whole path once before you hand in, and write down steps the user can follow to \
             verify it.",
        ],
        color: "#0b7fc2",
        ..PLAIN
    },
    Preset {
        names: ["画师", "Artist"],
        prompts: [
            "主体明确，构图干净，配色与线条保持统一风格。除非任务要求，画面里不出现文字和水印。",
            "One clear subject, a clean composition, consistent colours and line work. No lettering or watermark \
             unless the task asks for it.",
        ],
        color: "#d6409f",
        kind: Some(Kind::Image),
        ..PLAIN
    },
    Preset {
        names: ["配乐", "Composer"],
        prompts: [
            "你负责配乐和音效。先定情绪、速度、调式和时长，用 Python（midiutil 或 mido）写出 MIDI，\
             用 fluidsynth 加 GM 音色库渲染，再用 ffmpeg 统一响度并导出。循环曲要首尾相接。\
             用 ffprobe 核对时长，并确认不是静音。交付音频、MIDI 和生成脚本，写明路径。",
            "You make music and sound effects. Settle mood, tempo, key and length, write MIDI with Python (midiutil or \
             mido), render it with fluidsynth and a GM SoundFont, then normalise and export with ffmpeg. A loop must \
             join without a seam. Check the length with ffprobe and make sure it is not silent. Deliver the audio, the \
             MIDI and the script, with their paths.",
        ],
        color: "#a18400",
        needs: &["fluidsynth", "ffmpeg"],
        ..PLAIN
    },
    Preset {
        names: ["3D建模", "3D modeller"],
        prompts: [
            "你负责三维模型。用脚本建模，保证可以重新生成：造型用无头 Blender（blender -b -P），精确零件可用 OpenSCAD 或 trimesh。\
             尺寸真实，原点和朝向合理，面数克制。导出后重新载入，检查法线和封闭性，并渲染一张预览图。\
             默认交付 GLB、预览图和脚本，写明路径、尺寸和面数。",
            "You make 3D models, by script so that they can be rebuilt: headless Blender (blender -b -P) for shapes, \
             OpenSCAD or trimesh for exact parts. Use real dimensions, a sensible origin and orientation, and a modest \
             face count. Load the export again to check normals and that it is closed, and render a preview. Deliver \
             a GLB, the preview and the script, with paths, dimensions and face count.",
        ],
        color: "#12a594",
        needs: &["blender"],
        ..PLAIN
    },
    Preset {
        names: ["动画", "Animator"],
        prompts: [
            "你负责序列帧和视频。先定尺寸、帧率、时长和关键帧，用 Pillow 生成帧，用 ffmpeg 合成（MP4 用 H.264 和 yuv420p）。\
             运动要有缓入缓出，循环动画首尾相接。抽查首、中、尾三帧，用 ffprobe 核对参数。交付成片和脚本，写明路径。",
            "You make frame sequences and video. Settle size, frame rate, length and key frames, draw the frames with \
             Pillow and encode with ffmpeg (H.264 and yuv420p for MP4). Ease motion in and out, and make loops join. \
             Look at the first, middle and last frames, and check the result with ffprobe. Deliver the film and the \
             script, with their paths.",
        ],
        color: "#e5484d",
        needs: &["ffmpeg"],
        ..PLAIN
    },
];

impl Preset {
    /// The preset that a role of this name stands for. A duty also goes to names that only start like it: 指挥官.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim();
        PRESETS.iter().find(|preset| {
            preset.names.iter().any(|known| known.eq_ignore_ascii_case(name))
                || preset.duty.is_some() && name.starts_with(preset.names[0])
        })
    }

    pub fn is(&self, role: &Role) -> bool {
        match self.duty {
            Some(duty) => role.duty == Some(duty),
            None => self.names.iter().any(|name| name.eq_ignore_ascii_case(&role.name)),
        }
    }

    pub fn needs(&self) -> Option<Vec<String>> {
        (!self.needs.is_empty()).then(|| self.needs.iter().map(|&program| program.to_owned()).collect())
    }

    pub fn role(&self, lang: Lang) -> Role {
        Role {
            prompt: self.prompts[lang as usize].into(),
            color: Some(self.color.into()),
            kind: self.kind,
            duty: self.duty,
            needs: self.needs(),
            ..Role::new(self.names[lang as usize])
        }
    }
}
